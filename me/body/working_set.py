"""What the agent is after, what it has under way, and what it has given up."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from me.body.staged import Staged
from me.boundary.losses import some_of
from me.errors import Problem
from me.kernel.actions import Result
from me.kernel.chores import Chores
from me.kernel.events import Emit, Event, PanesChanged, Posture, WorkingSetChanged
from me.kernel.faculty import Faculty, Percept, Progress
from me.kernel.intents import CloseGoal, Intent, MoveGoal, PutGoal, SetFocus
from me.kernel.ledger import Ledger, Outcome
from me.kernel.tools import Tool
from me.limbs.panes import Panes
from me.store.agent import AgentDirectory
from me.store.body_schemas import AbandonedGoal, Focus, WorkingSet
from me.store.shapes import fits
from me.text import counted, one_line, timestamp

LAST_ACTIONS = 5
ABANDONED_SHOWN = 3


class Working(Faculty):
    """Goals, tasks and focus are in files that anyone may edit. Open loops and last actions are what happened."""

    def __init__(
        self, agent: AgentDirectory, ledger: Ledger, panes: Panes, staged: Staged, chores: Chores, emit: Emit
    ) -> None:
        self._agent = agent
        self._panes = panes
        self._staged = staged
        self._chores = chores
        self._emit = emit
        shown = agent.steps.state().get("working_set", {})
        self._actions = deque(shown.get("last_actions", ()) if fits(WorkingSetChanged, shown) else (), LAST_ACTIONS)
        self._failures: dict[str, int] = {}
        self._shown = WorkingSetChanged()
        self._tools = (Tool(self.update_working_set), Tool(self.close_goal), Tool(self.set_focus))
        ledger.listeners.append(self._note)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def update_working_set(
        self,
        goals: Annotated[list[str] | None, Field(description="Added to those that there are")] = None,
        active_tasks: Annotated[list[str] | None, Field(description="Replaces your plan: what is still to do")] = None,
        pending_decisions: Annotated[list[str] | None, Field(description="Replaces the open questions")] = None,
    ) -> Result:
        """Note goals, your plan of tasks, or open questions. The operator sees them, and they survive compaction and
        restarts. Worth it for long work."""

        def change(it: WorkingSet) -> None:
            it.goals = list(dict.fromkeys([*it.goals, *(goals or ())]))
            it.active_tasks = it.active_tasks if active_tasks is None else active_tasks
            it.pending_decisions = it.pending_decisions if pending_decisions is None else pending_decisions

        await asyncio.to_thread(self._agent.working_set.update, change)
        return Result("Updated.", summary="updated")

    async def close_goal(
        self,
        goal: Annotated[str, Field(description="Its text, or a part that no other goal has")],
        abandoned_because: Annotated[str | None, Field(description="Leave out when the goal is complete")] = None,
        could_revisit: bool = True,
    ) -> Result:
        """Complete a goal, or abandon it with the reason: blocked, superseded, impossible, out of time."""
        goals = self._agent.working_set.value.goals
        found = [goal] if goal in goals else [it for it in goals if goal.casefold() in it.casefold()]
        if len(found) != 1:
            raise Problem(f"That names {counted(len(found), 'goal')}. The goals are: {'; '.join(goals) or 'none'}.")
        await asyncio.to_thread(
            self._agent.working_set.update, self._closing(found[0], abandoned_because, could_revisit)
        )
        return Result("Abandoned." if abandoned_because else "Completed.", summary="closed")

    async def set_focus(
        self,
        description: str,
        streams: Annotated[list[str] | None, Field(description="The daemons' streams to perceive from now on")] = None,
    ) -> Result:
        """Say in a sentence what has your attention now. Daemons that bear on it get more tokens. The operator sees
        it, and can change it."""
        await asyncio.to_thread(self._agent.focus.update, focusing(description, "agent", streams))
        return Result("Set.", summary="set")

    def obey(self, intent: Intent) -> None:
        match intent:
            case SetFocus(text):
                self._chores.do(lambda: self._agent.focus.update(focusing(text, "operator")), self.reload)
            case PutGoal():
                self._edit(partial(_put, intent))
            case MoveGoal():
                self._edit(partial(_move, intent))
            case CloseGoal(text, why):
                self._edit(self._closing(text, why, could_revisit=True))

    async def before_step(self, progress: Progress) -> None:
        if self._staged.stale:
            await asyncio.to_thread(self._staged.refresh)

    def perceive(self) -> Iterable[Percept]:
        self.reload()
        state = self._shown
        yield Percept("focus", state.focus)
        lists = {
            "goals": state.goals,
            "tasks": state.active_tasks,
            "pending decisions": state.pending_decisions,
            "open loops": state.open_loops,
            "abandoned goals": state.abandoned_goals,
        }
        for name, items in lists.items():
            yield Percept(name, "\n".join(f"- {item}" for item in items))
        # The conversation itself shows them, so only a new one needs these.
        yield Percept("last actions", "\n".join(state.last_actions) or "none", update="")

    def follow(self, event: Event) -> None:
        if isinstance(event, PanesChanged | Posture):
            self.reload()

    def open_loops(self) -> list[str]:
        staged = self._staged.paths
        return self._panes.open_loops() + [f"staged, not committed: {some_of(staged)}"] * bool(staged)

    def summary(self) -> str:
        """Of where the work stands, from what happened and with no model."""
        self.reload()
        state = self._shown
        parts = {
            "Goals": state.goals,
            "To do": state.active_tasks,
            "Open": state.open_loops,
            "Last": state.last_actions,
        }
        lines = [f"{name}: {'; '.join(items)}" for name, items in parts.items() if items]
        return "\n".join([*lines, "`me diff` shows what has changed, and --continue goes on from here."])

    def reload(self) -> None:
        saved = self._agent.working_set.value
        held = [it.subject for it in self._agent.inbox.value.actions if not it.allowed]
        state = WorkingSetChanged(
            focus=self._agent.focus.value.description,
            goals=tuple(saved.goals),
            active_tasks=tuple(saved.active_tasks),
            pending_decisions=(*saved.pending_decisions, *(f"held: {one_line(it, 60)}" for it in held[-3:])),
            open_loops=tuple(self.open_loops()),
            last_actions=tuple(self._actions),
            abandoned_goals=tuple(f"{it.goal} ({it.reason})" for it in saved.abandoned_goals[-ABANDONED_SHOWN:]),
        )
        if state != self._shown:
            self._shown = state
            self._emit(state)

    def _edit(self, change: Callable[[WorkingSet], None]) -> None:
        self._chores.do(lambda: self._agent.working_set.update(change), self.reload)

    def _closing(self, goal: str, why: str | None, could_revisit: bool) -> Callable[[WorkingSet], None]:
        failures, context = self._failures.pop(goal, 0), "; ".join(self._actions)

        def close(it: WorkingSet) -> None:
            if goal not in it.goals:
                return
            it.goals.remove(goal)
            if why is None:
                it.completed_goals.append(goal)
            else:
                it.abandoned_goals.append(
                    AbandonedGoal(
                        goal=goal,
                        reason=why,
                        abandoned_at=timestamp(),
                        attempt_count=failures,
                        could_revisit=could_revisit,
                        context=context,
                    )
                )

        return close

    def _note(self, outcome: Outcome, result: Result) -> None:
        self._actions.append(f"{'✗' if outcome.failed else '✓'} {one_line(outcome.call.gist, 80)}")
        self._failures = {goal: self._failures.get(goal, 0) + outcome.failed for goal in self._shown.goals}
        self.reload()


def _put(goal: PutGoal, it: WorkingSet) -> None:
    at = it.goals.index(goal.replaces) if goal.replaces in it.goals else len(it.goals)
    it.goals[at : at + 1] = [goal.text]
    it.goals = list(dict.fromkeys(it.goals))


def _move(goal: MoveGoal, it: WorkingSet) -> None:
    if goal.text in it.goals:
        at = it.goals.index(goal.text)
        it.goals.insert(max(at + goal.by, 0), it.goals.pop(at))


def focusing(description: str, by: str, streams: list[str] | None = None) -> Callable[[Focus], None]:
    def change(focus: Focus) -> None:
        focus.description, focus.changed_at, focus.changed_by = description.strip(), timestamp(), by
        focus.streams = focus.streams if streams is None else streams

    return change
