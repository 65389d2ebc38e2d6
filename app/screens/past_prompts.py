"""Finds an earlier prompt."""

import re
from collections.abc import Sequence
from itertools import islice

from rich.text import Text
from textual.binding import Binding

from me.app.screens.picker import Picker
from me.text import one_line, visible
from me.themes.palette import palette

MOST_LISTED = 50
BEFORE_A_MATCH = 30
BARE_COMMAND = re.compile(r"/\w+")


class PastPrompts(Picker[str]):
    BINDINGS = [Binding("ctrl+r", "move(1)", priority=True), Binding("tab", "take", priority=True)]

    def __init__(self, past: list[str], typed: str) -> None:
        super().__init__("earlier prompts", "puts it in the prompt", "Search their words", typed)
        self._newest_first = [it for it in dict.fromkeys(reversed(past)) if not BARE_COMMAND.fullmatch(it)]

    def matching(self, words: list[str]) -> list[str]:
        return list(islice((it for it in self._newest_first if all(map(it.lower().__contains__, words))), MOST_LISTED))

    def rows(self, listed: Sequence[str], words: list[str]) -> list[Text]:
        return [_row(it, words) for it in listed]

    def about(self, chosen: str | None, searching: bool) -> str:
        none = "No earlier prompt has these words." if searching else "What you send will be listed here."
        return one_line(chosen, 200) if chosen else none


def _row(text: str, words: list[str]) -> Text:
    start = max(text.lower().find(words[0]) - BEFORE_A_MATCH, 0) if words else 0
    row = Text("…" * bool(start) + visible(one_line(text[start:], 200)))
    if words:
        row.highlight_words(words, f"bold underline {palette().accent}", case_sensitive=False)
    return row
