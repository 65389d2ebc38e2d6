"""Guides the choice of a model: Claude with a key, or a server on the operator's own machine."""

import asyncio
from dataclasses import replace

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input, OptionList, Static

from me.app.screens.dialog import Dialog
from me.cortex.endpoint import ANTHROPIC_URL, CLAUDE_MODELS, Endpoint, server_url
from me.cortex.survey import Server, survey
from me.errors import Problem
from me.store.document import Document
from me.store.schemas import Settings
from me.text import visible
from me.widgets.choices import Choices

SOURCES = {
    "Claude, with an Anthropic API key": ANTHROPIC_URL,
    "Ollama": "http://localhost:11434",
    "LM Studio": "http://localhost:1234",
    "llama-server, or another server with the Messages API": "http://localhost:8080",
}


async def _server_at(endpoint: Endpoint) -> Server:
    return Server() if endpoint.url == ANTHROPIC_URL else await survey(endpoint)


async def model_served(endpoint: Endpoint) -> str:
    """The one that a request would get, if none is named. Nothing is loaded for the asking."""
    from me.cortex.model import pick_model

    return pick_model(await _server_at(endpoint), endpoint)


async def model_meant(typed: str, endpoint: Endpoint) -> str:
    """The model of this server that has that name, or that part of a name."""
    server = await _server_at(endpoint)
    known = list(server.models or CLAUDE_MODELS)
    fitting = [typed] if typed in known else [name for name in known if typed.lower() in name.lower()]
    if len(fitting) == 1:
        return fitting[0]
    if fitting or server.kind or (endpoint.url == ANTHROPIC_URL and not typed.startswith("claude-")):
        raise Problem(f"{typed!r} does not name one model. Choose from: {', '.join(fitting or known)}.")
    return typed


class ModelSetup(Dialog[bool]):
    def __init__(self, settings: Document[Settings], in_use: Endpoint | None) -> None:
        super().__init__()
        self._settings = settings
        self._key_known = bool(in_use and in_use.url == ANTHROPIC_URL)
        self._in_use = in_use
        self._endpoint: Endpoint | None = None
        self._models: list[str] = []

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = "choose a model", "↑↓ choose · enter picks · esc cancels"
            now = f"Now: {self._in_use.name}. /model NAME switches to another there.\n" if self._in_use else ""
            yield Static(Text(f"{visible(now)}Where does your model run?"))
            yield Choices(*SOURCES)
            yield Input()

    def on_mount(self) -> None:
        self.query_one(Input).display = False

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self._endpoint:
            await self._save(replace(self._endpoint, model=self._models[event.option_index]))
            return
        self._endpoint = Endpoint(list(SOURCES.values())[event.option_index], None)
        if self._endpoint.url != ANTHROPIC_URL:
            self._ask("The server's address:", self._endpoint.url)
        else:
            where = f"It is kept in {self._settings.path}, which only you can read."
            self._ask(f"Paste your API key{', or just press enter to keep yours' * self._key_known}. {where}", None)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        typed = event.value.strip()
        if self._endpoint and event.input.password and (typed or self._key_known):
            self._endpoint = replace(self._endpoint, api_key=typed.strip("'\"") or None)
            self._offer(dict.fromkeys(CLAUDE_MODELS))
        elif typed:
            self._look_at(Endpoint(server_url(typed), None))

    @work(exclusive=True)
    async def _look_at(self, endpoint: Endpoint) -> None:
        self._tell(f"Asking {endpoint.url} for its models…")
        try:
            server = await survey(endpoint)
        except Problem as problem:
            self._tell(str(problem))
            return
        self._endpoint = endpoint
        if server.models:
            self._offer(server.models)
        elif server.kind:
            self._tell(f"{server.kind} has no model yet. Download or load one there, and press enter.")
        else:
            await self._save(endpoint)

    def _tell(self, text: str) -> None:
        self.query_one(Static).update(Text(visible(text)))

    def _ask(self, question: str, suggestion: str | None) -> None:
        self._tell(question)
        self.query_one(OptionList).display = False
        answer = self.query_one(Input)
        answer.display, answer.password, answer.value = True, suggestion is None, suggestion or ""
        answer.focus()

    def _offer(self, models: dict[str, int | None]) -> None:
        self._tell("Which model?")
        self._models = list(models)
        self.query_one(Input).display = False
        options = self.query_one(OptionList)
        options.set_options(
            Text(visible(name) + (f"  ({size:,} tokens of context)" if size else "")) for name, size in models.items()
        )
        options.display, options.highlighted = True, 0
        options.focus()

    async def _save(self, endpoint: Endpoint) -> None:
        def change(settings: Settings) -> None:
            settings.base_url = None if endpoint.url == ANTHROPIC_URL else endpoint.url
            settings.model = endpoint.model
            settings.api_key = endpoint.api_key or settings.api_key

        try:
            await asyncio.to_thread(self._settings.update, change)
        except (Problem, OSError) as problem:
            self._tell(str(problem))
        else:
            self.dismiss(True)
