"""Finds an earlier prompt."""

import re
from itertools import islice

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, OptionList

from me.app.dialog import Dialog
from me.text import one_line, visible
from me.themes.palette import palette

MOST_LISTED = 50
BEFORE_A_MATCH = 30
BARE_COMMAND = re.compile(r"/\w+")


class PastPrompts(Dialog[str]):
    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("down,ctrl+r", "move(1)", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("tab", "take", priority=True),
    ]
    DEFAULT_CSS = "PastPrompts OptionList { text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self, past: list[str], typed: str) -> None:
        super().__init__()
        self._newest_first = [it for it in dict.fromkeys(reversed(past)) if not BARE_COMMAND.fullmatch(it)]
        self._typed = typed
        self._listed: list[str] = []

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = (
                "earlier prompts",
                "↑↓ choose · enter puts it in the prompt · esc closes",
            )
            yield Input(self._typed, placeholder="Words of the prompt", select_on_focus=False)
            yield OptionList()

    def on_mount(self) -> None:
        self._list(self._typed)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._list(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._list(event.value)
        self.action_take()

    def on_option_list_option_selected(self) -> None:
        self.action_take()

    def action_move(self, by: int) -> None:
        options = self.query_one(OptionList)
        if self._listed:
            options.highlighted = ((options.highlighted or 0) + by) % len(self._listed)

    def action_take(self) -> None:
        if self._listed:
            self.dismiss(self._listed[self.query_one(OptionList).highlighted or 0])

    def _list(self, typed: str) -> None:
        words, options = typed.lower().split(), self.query_one(OptionList)
        fitting = (text for text in self._newest_first if all(map(text.lower().__contains__, words)))
        listed, chosen = list(islice(fitting, MOST_LISTED)), options.highlighted
        none = Text("No earlier prompt has these words." if words else "What you send will be listed here.")
        options.set_options([_row(text, words) for text in listed] or [none])
        options.highlighted = None if not listed else chosen if listed == self._listed else 0
        self._listed = listed


def _row(text: str, words: list[str]) -> Text:
    start = max(text.lower().find(words[0]) - BEFORE_A_MATCH, 0) if words else 0
    row = Text("…" * bool(start) + visible(one_line(text[start:], 200)))
    if words:
        row.highlight_words(words, f"bold underline {palette().accent}", case_sensitive=False)
    return row
