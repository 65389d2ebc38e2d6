"""Changed files with their diffs: to read, or to pick from for an undo."""

from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import OptionList, Static

from me.app.screens.dialog import Dialog
from me.history.views import Passage
from me.text import visible
from me.themes.palette import palette
from me.widgets.choices import Choices
from me.widgets.pager import Pager


@dataclass(frozen=True)
class Change:
    path: str
    label: str
    diff: str
    doubtful: bool = False
    ticked: bool = False


class Changes(Dialog[list[str]]):
    """Its result is the ticked paths."""

    BINDINGS = [Binding("enter", "confirm", priority=True), Binding("space", "tick", priority=True)]
    DEFAULT_CSS = "Changes OptionList { margin: 1 0; } Changes Pager { height: 1fr; }"

    def __init__(self, title: str, preamble: list[str], changes: list[Change], *, choose: bool, verb: str = "") -> None:
        super().__init__()
        self._verb = verb or f"does the {title}"
        self._title, self._preamble, self._changes, self._choose = title, preamble, changes, choose
        self._ticked = {it.path for it in changes if it.ticked}
        self._diff = Pager()

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel large") as box:
            box.border_title = self._title
            keys = f"space ticks · enter {self._verb} · esc cancels" if self._choose else "pgdn scrolls · esc closes"
            box.border_subtitle = f"↑↓ choose · {keys}"
            yield Static(Text(visible("\n".join(self._preamble))))
            yield Choices(*map(self._row, self._changes))
            yield self._diff

    def on_mount(self) -> None:
        self.watch(self.query_one(OptionList), "highlighted", self._show_diff)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("pageup", "pagedown"):
            self._diff.turn_page(-1 if event.key == "pageup" else 1)
            event.stop()

    def action_confirm(self) -> None:
        self.dismiss([it.path for it in self._changes if it.path in self._ticked] if self._choose else None)

    def action_tick(self) -> None:
        options = self.query_one(OptionList)
        if self._choose and options.highlighted is not None:
            change = self._changes[options.highlighted]
            self._ticked ^= {change.path}
            options.replace_option_prompt_at_index(options.highlighted, self._row(change))

    def on_option_list_option_selected(self) -> None:
        self.action_tick()

    def _row(self, change: Change) -> Text:
        """Textual's own boxes differ only in colour."""
        box = ("[x] " if change.path in self._ticked else "[ ] ") * self._choose
        return Text(box + visible(change.label), palette().warning if change.doubtful else "")

    def _show_diff(self, index: int | None) -> None:
        self._diff.put([Passage(self._changes[index or 0].diff, "diff")] if self._changes else [])
