"""Asks where a fork is to work."""

from typing import Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import OptionList, Static

from me.app.screens.dialog import Dialog
from me.text import visible
from me.themes.palette import palette
from me.widgets.choices import Choices

Where = Literal["copy", "here"]


class ForkDialog(Dialog[Where]):
    def __init__(self, name: str, step: int) -> None:
        super().__init__()
        self._fork_name, self._step = name, step

    def compose(self) -> ComposeResult:
        choices = {
            "In a copy of the files as they were then": f"../{self._fork_name}, without .git or dependencies.",
            "In this workspace, as it is now": "Nothing is wound back, and the model is told so.",
        }
        with Vertical(classes="panel") as box:
            box.border_title = f"fork from step {self._step}"
            box.border_subtitle = "↑↓ choose · enter forks and opens it · esc cancels"
            yield Static(
                Text(
                    f"{self._fork_name} gets the conversation, goals and memories as that step left them. "
                    "This agent stays as it is, and /agents leads back to it. Where shall the fork work?"
                )
            )
            yield Choices(*(Text.assemble(k, (f"\n{visible(v)}", palette().muted)) for k, v in choices.items()))

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.dismiss("here" if message.option_index else "copy")
