"""The agent's children, as a tree."""

from collections.abc import Iterable

from rich.text import Text

from me.kernel.events import Event
from me.kernel.events.society import ChildrenChanged, ChildState
from me.kernel.intents.society import OpenChild, StopChild
from me.themes.palette import palette
from me.widgets.sections.section import Offer, Row, Section, heading, line

SIGNS = {"working": "●", "asking": "?", "done": "✓", "failed": "✗", "stopped": "■", "interrupted": "■"}


def spell_child(child: ChildState, width: int) -> Text:
    colours, (*elders, name) = palette(), child.path.split("/")
    colour = {"working": colours.accent, "done": colours.muted, "failed": colours.error}.get(
        child.state, colours.warning
    )
    note = f"step {child.steps}" if child.state == "working" else child.state
    left = Text.assemble("  " * len(elders), (f"{SIGNS[child.state]} ", colour))
    left += line(name, width - left.cell_len - len(note) - 1)
    return Text.assemble(left, " " * max(width - left.cell_len - len(note), 1), (note, colour))


class Family(Section):
    rank = 15

    def __init__(self) -> None:
        self._children: tuple[ChildState, ...] = ()

    def show(self, event: Event) -> bool:
        if isinstance(event, ChildrenChanged):
            self._children = event.children
        return isinstance(event, ChildrenChanged)

    def rows(self, width: int) -> Iterable[Row]:
        if not self._children:
            return
        working = {it.path for it in self._children if it.at_work}
        yield heading("Children", width, f"{len(working)} at work")
        for child in sorted(self._children, key=lambda it: it.path.partition("/")[0] not in working):
            offers = (Offer("o", "open", OpenChild(child.path)), Offer("x", "stop", StopChild(child.path)))
            yield Row(spell_child(child, width), f"child {child.path}", offers if child.at_work else offers[:1])
