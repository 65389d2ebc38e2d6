"""Takes a checkpoint around everything that the agent does that can write."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from me.boundary.checkpoints import Checkpoints
from me.errors import Problem
from me.kernel.actions import Action, Call, ReadsFile, Result
from me.kernel.events import Asked, Choice, Emit, Notice
from me.kernel.faculty import Faculty, Progress, Refused
from me.kernel.operator import Operator
from me.limbs.panes import Panes


class Checkpointing(Faculty):
    def __init__(self, checkpoints: Checkpoints, agent: str, panes: Panes, operator: Operator, emit: Emit) -> None:
        self._checkpoints = checkpoints
        self._agent = agent
        self._panes = panes
        self._operator = operator
        self._emit = emit
        self._progress = Progress(0, 0)
        self._running: set[object] = set()
        """The agent's commands that were still running at the last checkpoint."""

    async def before_step(self, progress: Progress) -> None:
        if progress.step == progress.first_step:
            # Between requests, a server that merely runs on is less likely to have written than the operator is.
            await self._catch_up(self._running - self._still_running())
            await self._catch_up(self._running, as_agents=False)
        self._progress = progress

    async def before_tool(self, call: Call, action: Action) -> Action:
        if isinstance(action.effect, ReadsFile):
            return action

        async def perform() -> Result:
            try:
                await asyncio.to_thread(self._before, bool(self._running))
            except Problem as problem:
                await self._go_without(problem)
                return await action.perform()
            try:
                result = await action.perform()
            finally:
                changed = await asyncio.shield(self._finish())
            return replace(result, changed_files=result.changed_files or changed)

        return Action(action.effect, perform)

    async def after_run(self) -> None:
        await self._catch_up(self._running)

    async def live(self) -> None:
        try:
            try:
                await asyncio.to_thread(self._checkpoints.prepare)
            except Problem as problem:
                self._emit(Notice("undo", str(problem), "warning"))
            if why := self._checkpoints.unavailable:
                self._emit(Notice("undo", f"Nothing can be undone here: {why}.", "warning"))
            await asyncio.Future()
        finally:
            await asyncio.to_thread(self._checkpoints.close)

    def _still_running(self) -> set[object]:
        running: set[object] = {pane.open_job for pane in self._panes if pane.open_job}
        return running | {
            (pane.shell, pane.shell.background_jobs) for pane in self._panes if pane.shell.background_jobs
        }

    def _before(self, background: bool) -> None:
        self._checkpoints.before(self._agent, self._progress.step, self._progress.first_step, background=background)

    async def _finish(self, first: Callable[[], None] = lambda: None) -> bool:
        def finish() -> bool:
            first()
            return bool(self._checkpoints.after(self._agent, self._progress.step))

        self._running = self._still_running()
        with suppress(Problem):  # the next `before` reports it, and this step can be undone without its end
            return await asyncio.to_thread(finish)
        return False

    async def _catch_up(self, writers: set[object], *, as_agents: bool = True) -> None:
        """Record what was written since the last checkpoint, while commands of the agent's ran on."""
        if writers:
            await self._finish(lambda: self._before(as_agents))

    async def _go_without(self, problem: Problem) -> None:
        choices = (Choice("y", "yes", "go on without"), Choice("n", "no", "refuse"))
        answer = await self._operator.ask(Asked("", "No checkpoint could be taken", choices, str(problem)))
        self._operator.held += answer is None
        if answer is None or answer.choice == "no":
            raise Refused(f"Not done, since it could not be undone. {problem}")
