"""The operator's list of models, and a question put to one of them beside the conversation."""

import asyncio
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from me.cortex.endpoint import ANTHROPIC_URL, CLAUDE_MODELS, Endpoint, choose_endpoint, server_url
from me.cortex.link import Link
from me.errors import Problem
from me.kernel.mind import Overflow
from me.store.home import Home
from me.store.schemas import ListedModel

if TYPE_CHECKING:
    from me.cortex.client import Client
    from me.cortex.local.client import LocalModel

LOCAL, MAIN = "local", "main"
CLAUDE_BY_FAMILY = {name.split("-")[1]: name for name in CLAUDE_MODELS}


@dataclass(frozen=True)
class Question:
    system: str
    text: str
    max_tokens: int
    temperature: float = 0.0
    """For the local model. Claude takes none."""
    slot: str = "question"
    """Questions that begin alike share one, so that the local model reads that part only once."""


@dataclass(frozen=True)
class Said:
    text: str
    input_tokens: int
    """Without those that the local model had in its cache."""
    output_tokens: int
    seconds: float
    cost: float = 0.0
    device: str = ""
    tokens_a_second: float = 0.0
    cut_off: bool = False


class Roster:
    def __init__(self, home: Home, link: Link) -> None:
        self._home = home
        self._link = link
        self._clients: dict[Endpoint, Client] = {}
        self._local: tuple[str, LocalModel] | None = None

    def main_is_claude(self) -> bool | None:
        """None until its server has been asked."""
        if not self.has_main() or self._link.endpoint.url == ANTHROPIC_URL:
            return self.has_main()
        return self._link.met.claude if self._link.met else None

    def has_main(self) -> bool:
        try:
            return bool(self._link.endpoint)
        except Problem:
            return False

    async def meet_main(self) -> None:
        await self._link.model()

    def listed(self) -> dict[str, str]:
        """Those that the operator has added, each with what it is."""
        settings = self._home.settings.value
        local = {LOCAL: Path(settings.local_model).stem} if settings.local_model else {}
        return local | {name: it.good_for or it.model for name, it in settings.models.items()}

    def names(self) -> list[str]:
        return list(dict.fromkeys([MAIN, *(CLAUDE_BY_FAMILY if self.main_is_claude() else ()), *self.listed()]))

    async def ask(self, name: str, question: Question) -> Said:
        settings = self._home.settings.value
        if listed := settings.models.get(name):
            is_claude = not listed.base_url or "claude" in listed.model
            return await self._ask_server(await self._client_for(listed), listed.model, question, is_claude)
        if name == LOCAL:
            return await self._ask_local(settings.local_model, question)
        main = await self._link.model()
        claude = CLAUDE_BY_FAMILY.get(name) or (name if name in CLAUDE_MODELS else None)
        if not (model := main.name if name == MAIN else claude if main.claude else None):
            raise Problem(f"No model named {name!r} is on the operator's list: {', '.join(self.names())}.")
        return await self._ask_server(await self._link.client(), model, question, main.claude)

    async def close(self) -> None:
        if self._local:
            self._local[1].close()
        while self._clients:
            await self._clients.popitem()[1].close()

    async def _client_for(self, listed: ListedModel) -> "Client":
        """A key goes only to the server that it was given for."""
        if listed.base_url:
            if (key := os.environ.get(listed.api_key_env or "")) is None and listed.api_key_env:
                raise Problem(f"{listed.api_key_env} is not set, and {listed.model} needs its key from there.")
            endpoint = Endpoint(server_url(listed.base_url), None, key)
        elif self.main_is_claude() or (self.main_is_claude() is None and (await self._link.model()).claude):
            return await self._link.client()
        else:
            anthropics = self._home.settings.value.model_copy(update={"base_url": None})
            endpoint = choose_endpoint(anthropics, None, {} if os.environ.get("ANTHROPIC_BASE_URL") else os.environ)
        if endpoint not in self._clients:
            await self._link.warm_up()
            from me.cortex.client import Client

            self._clients.setdefault(endpoint, await asyncio.to_thread(Client, endpoint, lambda event: None))
        return self._clients[endpoint]

    async def _ask_server(self, client: "Client", name: str, question: Question, is_claude: bool) -> Said:
        from me.cortex.model import Model

        began, model = time.monotonic(), Model(name, is_claude, context_size=0)
        try:
            draft = await client.ask(model.question(question.system, question.text, question.max_tokens), aside=True)
        except Overflow:
            raise Problem(f"The prompt does not fit the context of {name}. Shorten it.") from None
        usage, text = draft.usage, draft.text()
        self._link.charge(cost := model.price(usage) or 0.0)
        cut_off = draft.stop_reason in ("max_tokens", "model_context_window_exceeded")
        # No answer must pass for one that has nothing to say: a daemon's silence means that all is well.
        if draft.stop_reason == "refusal":
            raise Problem(f"{name} declined to answer{draft.grounds}. Reword the prompt, or ask another model.")
        if cut_off and not text:
            raise Problem(f"{name} used all its tokens before it began to answer. Give it a higher max_tokens.")
        return Said(text, usage.input_tokens, usage.output_tokens, time.monotonic() - began, cost, cut_off=cut_off)

    async def _ask_local(self, path: str | None, question: Question) -> Said:
        from me.cortex.local.client import LocalModel

        if not path:
            raise Problem("No local model is set up. `me model setup` does that.")
        if not self._local or self._local[0] != path:
            if self._local:
                self._local[1].close()
            self._local = path, LocalModel(self._home.path, Path(path).expanduser())
        it = await self._local[1].generate(
            question.slot,
            question.system,
            question.text,
            max_tokens=question.max_tokens,
            temperature=question.temperature,
        )
        fresh, cut_off = it.input_tokens - it.cached_tokens, it.output_tokens >= question.max_tokens
        return Said(it.text, fresh, it.output_tokens, it.seconds, 0.0, it.device, it.tokens_a_second, cut_off)
