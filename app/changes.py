"""Changed files with their diffs: to read, or to pick from for an undo."""

from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import OptionList, SelectionList, Static

from me.app.dialog import Dialog
from me.text import visible
from me.themes.palette import palette
from me.widgets.prose import diff_text

MOST_DIFF_LINES = 2_000


@dataclass(frozen=True)
class Change:
    path: str
    label: str
    diff: str
    doubtful: bool = False
    ticked: bool | None = None
    """None where there is nothing to choose."""


class Changes(Dialog[list[str]]):
    """Its result is the ticked paths."""

    BINDINGS = [Binding("enter", "confirm", priority=True)]

    def __init__(self, title: str, preamble: list[str], changes: list[Change], *, choose: bool) -> None:
        super().__init__()
        self._title, self._preamble, self._changes, self._choose = title, preamble, changes, choose

    def compose(self) -> ComposeResult:
        labels = [Text(visible(it.label), palette().warning if it.doubtful else "") for it in self._changes]
        with Vertical(classes="panel") as box:
            box.border_title = self._title
            box.border_subtitle = (
                f"space ticks · enter does the {self._title} · esc cancels" if self._choose else "esc closes"
            )
            yield Static(Text(visible("\n".join(self._preamble))))
            if self._choose:
                yield SelectionList(*((it, n, bool(self._changes[n].ticked)) for n, it in enumerate(labels)))
            else:
                yield OptionList(*labels)
            with VerticalScroll(can_focus=False):
                yield Static(id="diff")

    def on_mount(self) -> None:
        self.watch(self.query_one(OptionList), "highlighted", self._show_diff)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("pageup", "pagedown"):
            view = self.query_one(VerticalScroll)
            view.scroll_relative(y=view.size.height * (-1 if event.key == "pageup" else 1), animate=False)
            event.stop()

    def action_confirm(self) -> None:
        self.dismiss([self._changes[n].path for n in self.query_one(SelectionList).selected] if self._choose else None)

    def _show_diff(self, index: int | None) -> None:
        lines = self._changes[index or 0].diff.split("\n") if self._changes else []
        more = [f"… {len(lines) - MOST_DIFF_LINES:,} more lines"] * (len(lines) > MOST_DIFF_LINES)
        self.query_one("#diff", Static).update(diff_text("\n".join(lines[:MOST_DIFF_LINES] + more)))
        self.query_one(VerticalScroll).scroll_home(animate=False)
