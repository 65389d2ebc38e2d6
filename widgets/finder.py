"""The line in which the conversation is searched."""

import asyncio
import re

from textual import events, work
from textual.widget import Widget
from textual.widgets import Input

from me.widgets.entry import Entry
from me.widgets.transcript import Transcript


class Finder(Input):
    DEFAULT_CSS = "Finder { height: 3; padding: 0 1; }"

    def __init__(self, transcript: Transcript, back_to: Widget) -> None:
        super().__init__(placeholder="Find in the conversation", classes="panel", max_length=200)
        self.cursor_blink = False
        self.display = False
        self._transcript, self._back_to = transcript, back_to
        self._hits: list[tuple[int, int]] | None = []
        """The index of each entry that has the text, and how often it does. None while they are counted."""
        self._at = 0

    def open(self) -> None:
        self.display = True
        self.border_subtitle = "enter, ↑ earlier · ↓ later · esc closes"
        self.screen.set_focus(self)  # at once, for keys that are already on their way
        self._search()

    def close(self) -> bool:
        """Whether it was open. The conversation stays where it is."""
        if not self.display:
            return False
        self.workers.cancel_node(self)
        self._back_to.screen.set_focus(self._back_to)
        self.display = False
        self._transcript.mark(None)
        return True

    def go(self, by: int) -> None:
        self._at += by
        if self._hits is None:
            return
        if not (total := sum(count for _, count in self._hits)):
            self.border_title = "no match" if self.value else "find"
            return
        occurrence = self._at = self._at % total
        self.border_title = f"{self._at + 1:,} of {total:,}"
        for index, count in self._hits:
            if occurrence < count:
                self._transcript.reveal(index, occurrence)
                break
            occurrence -= count

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.display:  # keys that came just before an escape are told of after it
            self._search()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.go(-1)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down"):
            event.stop()
            self.go(-1 if event.key == "up" else 1)
        elif event.key == "escape":
            self.close()

    def _search(self) -> None:
        self._hits, self._at = None, -1
        self._count_hits(self.value)

    @work(exclusive=True)
    async def _count_hits(self, typed: str) -> None:
        entries = await self._transcript.whole()
        self._hits = await asyncio.to_thread(_count, typed.lower(), entries) if typed else []
        self._transcript.mark(re.compile(re.escape(typed), re.IGNORECASE) if typed else None)
        self.go(0)


def _count(sought: str, entries: list[Entry]) -> list[tuple[int, int]]:
    return [(index, count) for index, entry in enumerate(entries) if (count := entry.content.lower().count(sought))]
