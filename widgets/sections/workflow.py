"""The workflow under way, as a checklist."""

from collections.abc import Iterable

from rich.text import Text

from me.kernel.events import Event
from me.kernel.events.scaffold import WorkflowChanged
from me.kernel.intents.scaffold import LeaveWorkflow
from me.text import one_line, visible
from me.themes.palette import palette
from me.widgets.sections.section import Offer, Row, Section, heading, line

MOST_ROWS = 5
SIGNS = {"waiting": "·", "current": "▸", "passed": "✓", "skipped": "–", "failed": "✗"}


class Checklist(Section):
    rank = 25

    def __init__(self) -> None:
        self._state = WorkflowChanged()

    def show(self, event: Event) -> bool:
        if isinstance(event, WorkflowChanged):
            self._state = event
        return isinstance(event, WorkflowChanged)

    def rows(self, width: int) -> Iterable[Row]:
        state, colours = self._state, palette()
        if not state.name or state.ending == "left":
            return
        tasks = [it for it in state.items if it.depth == 0]
        behind = sum(it.mark in ("passed", "skipped", "failed") for it in tasks)
        offers = [Offer("x", "leave", LeaveWorkflow())] * (not state.ending)
        yield heading(
            visible(one_line(state.name, max(width - 8, 2))), width, state.ending or f"{behind}/{len(tasks)}", *offers
        )
        at = max((n for n, it in enumerate(state.items) if it.mark in ("current", "failed")), default=len(state.items))
        first = max(min(at - MOST_ROWS // 2, len(state.items) - MOST_ROWS), 0)
        tints = {"current": colours.accent, "passed": colours.success, "failed": colours.error}
        for it in state.items[first : first + MOST_ROWS]:
            tries = f" try {it.failures + 1}/{it.retries + 1}" * (it.mark == "current" and it.failures > 0)
            note = " (skipped)" if it.mark == "skipped" else tries
            text = line(f"{SIGNS[it.mark]} {it.task}{note}", width - 2 * it.depth, tints.get(it.mark, colours.muted))
            yield Row(Text.assemble("  " * it.depth, text))
