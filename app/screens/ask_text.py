"""Asks for one line. Being a dialog of its own, it is not disturbed by what changes behind it."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input

from me.app.screens.dialog import Dialog
from me.text import visible


class AskText(Dialog[str]):
    AUTO_FOCUS = "Input"

    def __init__(self, question: str, text: str) -> None:
        super().__init__()
        self._question, self._text = question, text

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = Text(self._question), "enter saves · esc cancels"
            yield Input(visible(self._text).replace("\n", " "), select_on_focus=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())
