"""What the agent is after, and what it has under way."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from me.kernel.actions import Result
from me.kernel.events import Emit, Event, Notice, PanesChanged, StepEnded, WorkingSetChanged
from me.kernel.faculty import Faculty, Percept
from me.kernel.ledger import Ledger
from me.kernel.tools import Tool
from me.store.document import Document
from me.store.schemas import WorkingSet
from me.store.watch import watch_folders

LAST_ACTIONS = 5


class Working(Faculty):
    """Goals and tasks live in `working_set.json`, which anyone may edit. The rest is what happened."""

    def __init__(
        self, file: Document[WorkingSet], ledger: Ledger, open_loops: Callable[[], list[str]], emit: Emit
    ) -> None:
        self._file = file
        self._ledger = ledger
        self._open_loops = open_loops
        self._emit = emit
        self._shown: WorkingSetChanged | None = None
        self._problem: str | None = None
        self._tools = (Tool(self.update_working_set),)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def update_working_set(self, goals: list[str] | None = None, active_tasks: list[str] | None = None) -> Result:
        """Replace your list of goals, or your plan of tasks still to do. The operator sees both, and they survive
        compaction and restarts. Worth it for long work."""

        def change(working_set: WorkingSet) -> None:
            working_set.goals = working_set.goals if goals is None else goals
            working_set.active_tasks = working_set.active_tasks if active_tasks is None else active_tasks

        await asyncio.to_thread(self._file.update, change)
        return Result("Updated.", summary="updated")

    def perceive(self) -> Iterable[Percept]:
        value = self._file.value
        yield Percept("goals", "\n".join(f"- {goal}" for goal in value.goals))
        yield Percept("tasks", "\n".join(f"- {task}" for task in value.active_tasks))

    def follow(self, event: Event) -> None:
        if isinstance(event, PanesChanged | StepEnded):
            self._show()

    async def live(self) -> None:
        self._show()
        try:
            await watch_folders([self._file.path.parent], lambda _: self._show())
        except (OSError, RuntimeError) as error:
            self._emit(Notice("body", f"Edits to the agent's files show only at the next step: {error}", "warning"))

    def _show(self) -> None:
        value = self._file.value
        recent = list(self._ledger.outcomes)[-LAST_ACTIONS:]
        actions = tuple(f"{'✗' if it.failed else '✓'} {it.call.gist}" for it in recent)
        state = WorkingSetChanged(tuple(value.goals), tuple(value.active_tasks), tuple(self._open_loops()), actions)
        if state != self._shown:
            self._shown = state
            self._emit(state)
        if self._file.problem and self._file.problem != self._problem:
            self._emit(Notice("body", f"{self._file.problem} The last good goals stay in force.", "warning"))
        self._problem = self._file.problem
