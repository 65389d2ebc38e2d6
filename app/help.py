"""The help screen."""

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from me.app.actions import ACTS, OTHER_KEYS
from me.app.dialog import Dialog
from me.themes.palette import palette


class Help(Dialog[None]):
    BINDINGS = [("f1,q", "dismiss(None)")]

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        table.add_column(style=f"bold {palette().accent}", no_wrap=True)
        table.add_column(style=palette().operator, no_wrap=True)
        for act in ACTS:
            table.add_row(act.key, Text(f"/{act.name} {act.takes}".strip()), act.help)
        for key, meaning in OTHER_KEYS:
            table.add_row(key, "", meaning)
        with VerticalScroll(classes="panel") as box:
            box.border_title, box.border_subtitle = "keys and commands", "esc closes"
            yield Static(table)
