"""Looking back over the conversation: search, copy, export, and what it has used."""

import asyncio
import os
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from me.app.controls.base import Controls, act
from me.app.spending import Spending
from me.errors import Problem
from me.kernel.events import Event, Notice, StepStarted
from me.text import visible
from me.widgets.clipboard import copy
from me.widgets.prose import blocks

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit
    from me.widgets.finder import Finder


class ConversationControls(Controls):
    title, rank = "The conversation", 14

    def __init__(self, app: "Cockpit") -> None:
        super().__init__(app)
        self.first_step: int | None = None
        self._finder: Finder | None = None
        self._spending = Spending()

    def ready(self) -> None:
        from me.assembly import STEPS_RETOLD
        from me.cortex.conversation import conversation_files
        from me.kernel.recorder import retell
        from me.store.files import read_lines

        agent = self._app.loaded_agent
        if agent.past:
            steps, opening = (
                agent.directory.steps,
                next(read_lines(conversation_files(agent.directory.conversations)[-1])),
            )
            self.first_step = first = opening["first_step"]
            if (last_untold := steps.last() - STEPS_RETOLD) >= first:
                self._app.transcript.precede_with(partial(retell, steps, first, last_untold))

    def show(self, event: Event) -> None:
        self._spending.follow(event)
        if isinstance(event, StepStarted) and self.first_step is None:
            self.first_step = event.step

    @act("find", "Search the conversation, folded output included", key="ctrl+f", takes="[TEXT]")
    async def find(self, text: str = "") -> None:
        from me.widgets.finder import Finder

        if self._app.terminal.has_focus:
            await self._app.actions.perform("scrollback")
            return
        if not (self._finder and self._finder.has_focus):
            self._app.panels.enter("conversation")
        if self._finder is None:
            self._finder = Finder(self._app.transcript, self._app.prompt)
            await self._app.prompt.stack(self._finder)
        if self._finder.has_focus:
            self._finder.go(-1)
        else:
            self._finder.value = text or self._finder.value
            self._finder.open()

    def close_finder(self) -> bool:
        return bool(self._finder and self._finder.close())

    @act("copy the answer", "Copy the last answer, or only its last code block", key="ctrl+y", takes="[code]")
    def copy(self, what: str = "") -> None:
        if not (text := self._app.transcript.story.last_answer):
            raise Problem("There is no answer to copy yet.")
        if what.strip().lower() == "code":
            if not (code := [block for block in blocks(text) if block.fence]):
                raise Problem("The last answer has no code block. /copy takes all of it.")
            text = "\n".join(code[-1].unindented)
        elif what:
            raise Problem("Use /copy, or /copy code.")
        copy(self._app, text)

    @act("export", "Save the conversation as Markdown", takes="[FILE]")
    def export(self, file: str = "") -> None:
        self._aside(self._export(file.strip().strip("'\"")))

    @act("context and cost", "Show what fills the model's context, and what it has cost")
    def context(self) -> None:
        self._aside(self._context())

    async def _context(self) -> None:
        from me.app.context_view import ContextView, measure

        folder = self._app.loaded_agent.directory.conversations
        filling = await asyncio.to_thread(measure, folder) if self.first_step else None
        await self._app.push_screen(ContextView(filling, self._spending.meter, self._spending.requests))

    async def _export(self, file: str) -> None:
        from me.app.sharing import masked

        agent, entries = self._app.loaded_agent, await self._app.transcript.whole()

        def write() -> Path:
            if not (parts := [part for entry in entries if (part := entry.exported().strip())]):
                raise Problem("There is nothing to export yet.")
            path = agent.options.workspace / os.path.expanduser(file)
            path = path / time.strftime("conversation-%Y%m%d-%H%M%S.md") if path.is_dir() else path
            text = masked(agent, "\n\n".join([f"# A conversation with {agent.directory.name}", *parts]))
            try:
                with path.open("x", encoding="utf-8", errors="replace") as out:
                    out.write(f"{visible(text)}\n")
            except FileExistsError:
                raise Problem(f"{path} exists, and stays as it is. Give another name.") from None
            return path

        self._app.transcript.show(Notice("cockpit", f"Exported to {await asyncio.to_thread(write)}"))
