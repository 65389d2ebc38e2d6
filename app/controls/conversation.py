"""Looking back over the conversation: search, copy, export, and what it has used."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from me.app.controls.base import Controls, act
from me.app.spending import Spending
from me.errors import Problem
from me.kernel.events import Event, Notice, StepStarted, to_json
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
        self.others_steps: set[int] = set()
        """Those that other conversations took after this one's first."""
        self._early_notices: list[Notice] = []
        self._finder: Finder | None = None
        self._spending = Spending()

    def ready(self) -> None:
        agent = self._app.loaded_agent
        agent.bus.listen(self._record_early_notices)
        if agent.past:
            self._retell()

    def show(self, event: Event) -> None:
        self._spending.follow(event)
        if isinstance(event, StepStarted) and self.first_step is None:
            self.first_step = event.step

    def begin_anew(self) -> None:
        self.first_step, self.others_steps, self._early_notices = None, set(), []

    async def record(self, notice: Notice) -> None:
        """Keep what is on show already with the latest step, or else with the first that this conversation takes."""
        steps = self._app.loaded_agent.directory.steps
        if self.first_step is None:
            self._early_notices.append(notice)
        else:
            with suppress(OSError):  # the recorder tells of steps that cannot be saved
                await asyncio.to_thread(lambda: steps.add_event(self._latest_step(), to_json(notice)))

    def _latest_step(self) -> int:
        step = self._app.loaded_agent.directory.steps.last()
        while step in self.others_steps:
            step -= 1
        return max(step, self.first_step or 0)

    def _record_early_notices(self, event: Event) -> None:
        while isinstance(event, StepStarted) and self._early_notices:
            with suppress(OSError):
                self._app.loaded_agent.directory.steps.add_event(event.step, to_json(self._early_notices.pop(0)))

    def _retell(self) -> None:
        """A conversation that was left and taken up again is told without the steps of those in between."""
        from me.assembly import STEPS_RETOLD
        from me.history.conversations import talks_of
        from me.kernel.records import retell

        directory, transcript = self._app.loaded_agent.directory, self._app.transcript

        def told(steps: list[int]) -> Iterator[Event]:
            return (event for step in steps for event in retell(directory.steps, step, step))

        for talk in talks_of(directory)[-1:]:
            steps, self.first_step = [step for span in talk.spans for step in span], talk.first_step
            self.others_steps = set(range(talk.first_step, talk.spans[-1].stop)) - set(steps)
            if self.others_steps:
                transcript.clear()
                for event in told(steps[-STEPS_RETOLD:]):
                    transcript.show(event)
            if earlier := steps[:-STEPS_RETOLD]:
                transcript.precede_with(partial(told, earlier))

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
        from me.app.screens.context import ContextView, measure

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
