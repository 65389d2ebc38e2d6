"""The focus, the goals, and what is under way."""

from collections.abc import Iterable
from functools import partial

from me.kernel.events import Event, WorkingSetChanged
from me.kernel.intents import CloseGoal, MoveGoal, PutGoal, SetFocus
from me.themes.palette import palette
from me.widgets.sections.section import Edit, Offer, Row, Section, heading, hint, line

ADD_GOAL = Offer("a", "goal", Edit("A new goal", PutGoal))
MOST_ITEMS = 4


class WorkingSet(Section):
    rank = 20

    def __init__(self) -> None:
        self._state = WorkingSetChanged()

    def show(self, event: Event) -> bool:
        if isinstance(event, WorkingSetChanged):
            self._state = event
        return isinstance(event, WorkingSetChanged)

    def rows(self, width: int) -> Iterable[Row]:
        state, muted = self._state, palette().muted
        yield heading("Working set", width, "", ADD_GOAL)
        refocus = Offer("f", "focus", Edit("What should have the agent's attention?", SetFocus, state.focus, True))
        yield Row(
            line(f"focus: {state.focus or 'none, click to set'}", width, "" if state.focus else muted),
            "focus",
            (refocus,),
        )
        for goal in state.goals:
            offers = (
                Offer("e", "edit", Edit("Reword the goal", partial(PutGoal, replaces=goal), goal)),
                Offer("x", "done", CloseGoal(goal)),
                Offer("d", "abandon", Edit("Why is it abandoned?", partial(CloseGoal, goal))),
                Offer("[", "up", MoveGoal(goal, -1)),
                Offer("]", "down", MoveGoal(goal, 1)),
            )
            yield Row(line(f"◆ {goal}", width), f"goal {goal}", offers)
        if not state.goals:
            yield hint("No goals. /goal adds one.", width)
        others = (
            ("◦", state.active_tasks, ""),
            ("?", state.pending_decisions, palette().warning),
            ("●", state.open_loops, ""),
            ("⊘", state.abandoned_goals[-1:], muted),
            ("", state.last_actions[-2:], muted),
        )
        for sign, items, colour in others:
            yield from (Row(line(f"{sign} {item}", width, colour)) for item in items[:MOST_ITEMS])
            if len(items) > MOST_ITEMS:
                yield hint(f"and {len(items) - MOST_ITEMS} more", width)
