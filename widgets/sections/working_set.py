"""The focus, the goals, and what is under way."""

from collections.abc import Iterable
from functools import partial

from me.kernel.events import Event, WorkingSetChanged
from me.kernel.events.scaffold import Believed, FilesChanged, Minded
from me.kernel.intents import CloseGoal, MoveGoal, PutGoal, SetFocus
from me.kernel.intents.scaffold import SetDomain, StartWorkflow
from me.themes.palette import palette
from me.widgets.sections.section import Edit, Offer, Row, Section, heading, hint, line

ADD_GOAL = Offer("a", "goal", Edit("A new goal", PutGoal))
MOST_ITEMS = 4


class WorkingSet(Section):
    rank = 20

    def __init__(self) -> None:
        self._state = WorkingSetChanged()
        self._belief = Believed()
        self._minded = Minded()
        self._files = FilesChanged()

    def show(self, event: Event) -> bool:
        match event:
            case WorkingSetChanged():
                self._state = event
            case Believed():
                self._belief = event
            case Minded():
                self._minded = event
            case FilesChanged():
                self._files = event
            case _:
                return False
        return True

    def rows(self, width: int) -> Iterable[Row]:
        state, muted = self._state, palette().muted
        yield heading("Working set", width, "", ADD_GOAL)
        refocus = Offer("f", "focus", Edit("What should have the agent's attention?", SetFocus, state.focus, True))
        yield Row(
            line(f"focus: {state.focus or 'none, click to set'}", width, "" if state.focus else muted),
            "focus",
            (refocus,),
        )
        if self._belief.primary:
            yield self._belief_row(width)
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
        changed = self._files.paths
        if minded := [it for it in self._minded.entities if it not in changed]:
            yield hint(f"in mind: {' '.join(map(_short, minded))}", width)
        if changed:
            text = f"{len(changed)} changed: {' '.join(map(_short, changed[:MOST_ITEMS]))}"
            yield Row(line(text, width), "changed", (Offer("d", "diff", "diff"),))

    def _belief_row(self, width: int) -> Row:
        belief = self._belief
        why = {"words": f"{belief.confidence:.0%}", "errors": "(by errors)", "operator": "(yours)"}[belief.source]
        offers = [Offer("e", "change", Edit("What kind of work is this? Leave it empty for auto", SetDomain, "", True))]
        offers += [Offer("w", f"start {belief.workflow}", StartWorkflow(belief.workflow))] * bool(belief.workflow)
        domains = "+".join(filter(None, (belief.primary, belief.secondary)))
        return Row(line(f"work: {domains} {why}", width), "belief", tuple(offers))


def _short(name: str) -> str:
    """Of a URL its host, and of a path its last part."""
    if "://" in name:
        return name.split("/")[2]
    return name.rstrip("/").rpartition("/")[2] + "/" * name.endswith("/")
