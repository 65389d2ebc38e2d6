"""The footer: the keys that matter right now, in groups, with the ways to all the others at the right."""

from itertools import groupby
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.widget import Widget

from me.themes.palette import palette
from me.widgets.messages import Invoked
from me.widgets.painting import Steady


class Hint(NamedTuple):
    key: str
    label: str
    action: str = ""
    """What a click on it does."""
    group: str = ""
    rank: int = 0
    """When the line is short, those of the highest rank are left out."""
    at_the_right: bool = False


class KeyLine(Steady, Widget):
    """Textual's Footer mounts a widget for each key, and does it again at every change of focus."""

    _hints: tuple[Hint, ...] = ()

    def offer(self, hints: tuple[Hint, ...]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.refresh()

    def render(self) -> Text:
        hints = list(self._hints)
        while True:
            groups = groupby((it for it in hints if not it.at_the_right), lambda it: it.group)
            left = Text("│", palette().border).join(Text().join(map(_spell, group)) for _, group in groups)
            right = Text().join(_spell(it) for it in hints if it.at_the_right)
            if (gap := self.size.width - left.cell_len - right.cell_len) >= 0 or len(hints) < 2:
                return Text.assemble(left, " " * gap, right, no_wrap=True)
            hints.remove(max(reversed(hints), key=lambda it: it.rank))

    def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("invoke"):
            self.post_message(Invoked(action))


def _spell(hint: Hint) -> Text:
    text = Text.assemble((f" {hint.key}", f"bold {palette().accent}"), (f" {hint.label} ", palette().muted))
    text.apply_meta({"invoke": hint.action})
    return text
