"""Takes a checkpoint around everything that the agent does that can write."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from me.boundary.bookings import Account, Bookings
from me.errors import Problem
from me.kernel.actions import Action, Call, ReadsFile, Result, RunsCommand, WritesFile
from me.kernel.events import Asked, Choice, Emit, Notice
from me.kernel.faculty import Faculty, Progress, Refused
from me.kernel.operator import Operator
from me.limbs.panes import Panes
from me.limbs.processes import bytes_written
from me.limbs.waiting import family_of

SLOW_TO_SCAN = 2_000
LAUNCH_SECONDS = 3.0


@dataclass(frozen=True)
class Written:
    paths: tuple[str, ...]
    """Folders and what was deleted are among them."""
    step: int
    how: str
    command: str = ""
    in_background: bool = False
    seconds: float | None = None
    """How long the tool ran, where its changes are known only from the checkpoints around it."""

    def names(self, workspace: Path) -> list[str]:
        """Relative inside the workspace, else absolute."""
        return [path.removeprefix(f"{workspace}/") for path in self.paths]


class Checkpointing(Faculty):
    def __init__(
        self, bookings: Bookings, agent: str, panes: Panes, operator: Operator, emit: Emit, *, keeper: bool
    ) -> None:
        """The `keeper` is the first of its family in this workspace: it readies the store, and closes it."""
        self.account = Account(bookings)
        self._checkpoints, self._keeper = bookings.checkpoints, keeper
        self._agent = agent
        self._panes = panes
        self._operator = operator
        self._emit = emit
        self._progress = Progress(0, 0)
        self._running: set[object] = set()
        """The agent's commands that were still running at the last checkpoint."""
        self._written: int | None = None
        self._last_step = 0
        self._unlisted: set[int] = set()
        """Steps that were given what commands wrote after the step's own checkpoint."""
        self.requested = asyncio.Event()
        """Set when the model has been sent a request. The first scan would hold that up, and then runs beside it."""
        self.listeners: list[Callable[[Written], None]] = []

    async def before_step(self, progress: Progress) -> None:
        if progress.step == progress.first_step:
            # Between requests, a server that merely runs on is less likely to have written than the operator is.
            await self._catch_up(as_agents=bool(self._running - self._still_running()))
        elif not self._running:
            await self._list_the_rest()
        self._progress = progress

    async def before_tool(self, call: Call, action: Action) -> Action:
        if isinstance(action.effect, ReadsFile):
            return action

        async def perform() -> Result:
            try:
                await asyncio.to_thread(self._before, self._may_have_written())
            except Problem as problem:
                await self._go_without(problem)
            effect, step, began = action.effect, self._progress.step, time.monotonic()
            try:
                result = await action.perform()
            finally:
                paths = await asyncio.shield(self._finish())
                if not isinstance(effect, WritesFile):
                    command = effect.command if isinstance(effect, RunsCommand) else ""
                    self._tell(Written(paths, step, f"by {call.gist}", command, seconds=time.monotonic() - began))
            if isinstance(effect, WritesFile) and not result.failed:
                how = f"{'edited' if effect.before else 'created'}, {result.summary}"
                self._tell(Written((str(effect.path),), step, how))
            return replace(result, changed_files=result.changed_files or bool(paths))

        return Action(action.effect, perform)

    def around(self, write: Callable[[], None]) -> None:
        """Blocks. For what the agent writes without a tool."""
        self._before(bool(self._running))
        try:
            write()
        finally:
            if self.account.after():
                self._unlisted.add(self._progress.step)

    async def after_run(self) -> None:
        await self._catch_up(as_agents=self._may_have_written())
        await self._list_the_rest()

    async def live(self) -> None:
        if not self._keeper:
            return
        paths = 0
        try:
            if not self._checkpoints.unavailable:
                with suppress(TimeoutError):
                    async with asyncio.timeout(LAUNCH_SECONDS):
                        await self.requested.wait()
            try:
                paths = await asyncio.to_thread(self._checkpoints.prepare)
            except Problem as problem:
                self._emit(Notice("undo", str(problem), "warning"))
            if why := self._checkpoints.unavailable:
                self._emit(Notice("undo", f"Nothing can be undone here: {why}.", "warning"))
            elif paths >= SLOW_TO_SCAN and (why := self._checkpoints.scan_reason):
                self._emit(Notice("undo", f"Steps are slower, as each has to scan {paths:,} paths: {why}.", "warning"))
            await asyncio.Future()
        finally:
            await asyncio.to_thread(self._checkpoints.close)

    def _still_running(self) -> set[object]:
        running: set[object] = {pane.open_job for pane in self._panes if pane.open_job}
        return running | {
            (pane.shell, pane.shell.background_jobs) for pane in self._panes if pane.shell.background_jobs
        }

    def _before(self, background: bool) -> None:
        self.account.before(background=background)
        if background:
            self._unlisted.add(self._last_step)
        self._last_step = self._progress.step

    async def _finish(self, first: Callable[[], None] = lambda: None) -> tuple[str, ...]:
        def finish() -> tuple[str, ...]:
            first()
            return tuple(self.account.after())

        self._running = self._still_running()
        self._written = self._count_written() if self._running else None
        with suppress(Problem):  # the next `before` reports it, and this step can be undone without its end
            return await asyncio.to_thread(finish)
        return ()

    def _tell(self, written: Written) -> None:
        for listener in self.listeners if written.paths else ():
            listener(written)

    async def _list_the_rest(self) -> None:
        """This reads the whole history, so it waits until the commands or the run have ended."""
        steps, self._unlisted = self._unlisted, set()
        with suppress(Problem):
            for it in await asyncio.to_thread(self._checkpoints.history, self._agent) if steps else ():
                if it.step in steps:
                    self._tell(Written(it.paths, it.step, "by work that went on between steps", in_background=True))

    async def _catch_up(self, *, as_agents: bool) -> None:
        """Record what was written since the last checkpoint, while commands of the agent's ran on."""
        if self._running:
            await self._finish(lambda: self._before(as_agents))

    def _may_have_written(self) -> bool:
        """A server that has only answered requests cannot be what changed a file: the operator did."""
        if not self._running:
            return False
        return (
            bool(self._running - self._still_running())
            or self._written is None
            or self._written != self._count_written()
        )

    def _count_written(self) -> int | None:
        return bytes_written([pid for pane in self._panes for pid in family_of(pane.shell.pty.pid)])

    async def _go_without(self, problem: Problem) -> None:
        choices = (Choice("y", "yes", "go on without"), Choice("n", "no", "refuse"))
        answer = await self._operator.ask(Asked("", "No checkpoint could be taken", choices, str(problem)))
        self._operator.held += answer is None
        if answer is None or answer.choice == "no":
            raise Refused(f"Not done, since it could not be undone. {problem}")
