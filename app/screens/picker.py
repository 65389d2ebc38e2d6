"""A list that typing narrows, and from which enter picks."""

from collections.abc import Sequence
from typing import TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, Static

from me.app.screens.dialog import Dialog
from me.text import visible
from me.widgets.choices import Choices

T = TypeVar("T")


class Picker(Dialog[T]):
    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    Picker OptionList { text-wrap: nowrap; text-overflow: ellipsis; margin: 0; }
    Picker #about { height: 3; margin: 1 1 0 1; color: $foreground-muted; }
    """
    BINDINGS = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(self, title: str, enter_does: str, placeholder: str, typed: str = "") -> None:
        super().__init__()
        self._box, self._list, self._about = Vertical(classes="panel"), Choices(), Static(id="about")
        self._box.border_title, self._box.border_subtitle = title, f"↑↓ choose · enter {enter_does} · esc closes"
        self._placeholder, self._typed = placeholder, typed
        self._list.can_focus = False
        self._listed: Sequence[T] = ()

    def matching(self, words: list[str]) -> Sequence[T]:
        """The words are in lower case."""
        raise NotImplementedError

    def rows(self, listed: Sequence[T], words: list[str]) -> list[Text]:
        raise NotImplementedError

    def about(self, chosen: T | None, searching: bool) -> str:
        """What stands under the list. With nothing chosen, the list is empty."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self._box:
            yield Input(self._typed, placeholder=self._placeholder, select_on_focus=False)
            yield from (self._list, self._about)

    def on_mount(self) -> None:
        self._narrow()

    def on_input_changed(self) -> None:
        self._narrow()

    def on_input_submitted(self, message: Input.Submitted) -> None:
        message.stop()
        self._narrow()  # for letters that came in one burst with the enter
        self.action_take()

    def on_option_list_option_selected(self) -> None:
        self.action_take()

    def on_option_list_option_highlighted(self) -> None:
        self._describe()

    def action_move(self, by: int) -> None:
        if self._listed:
            self._list.highlighted = ((self._list.highlighted or 0) + by) % len(self._listed)

    def action_take(self) -> None:
        if self._chosen is not None:
            self.dismiss(self._chosen)

    @property
    def _chosen(self) -> T | None:
        return self._listed[self._list.highlighted or 0] if self._listed else None

    def _narrow(self) -> None:
        words, at = self.query_one(Input).value.lower().split(), self._list.highlighted
        before, self._listed = self._listed, self.matching(words)
        self._list.set_options(self.rows(self._listed, words))
        self._list.highlighted = None if not self._listed else at if self._listed == before else 0
        self._describe()

    def _describe(self) -> None:
        self._about.update(Text(visible(self.about(self._chosen, bool(self.query_one(Input).value.strip())))))
