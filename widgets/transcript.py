"""The conversation. Only the entries in view are ever drawn, so its length costs nothing."""

import asyncio
import re
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from rich.cells import cell_len
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from me.kernel.events import Event, Status
from me.widgets.entries import Prose, Remark, Words
from me.widgets.entry import Entry
from me.widgets.messages import Invoked
from me.widgets.selectable import Selectable, highlight
from me.widgets.story import Story

LINES_AN_ENTRY = 1 << 24
"""A line's key is its entry's index times this, plus its place in the entry."""
EVENTS_AT_A_TIME = 50
NEAR_THE_TOP = 200 * LINES_AN_ENTRY


class Transcript(Selectable, can_focus=True):
    FOCUS_ON_CLICK = False  # after a click or a copy, typing goes on in the prompt

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.story = Story()
        self._queued: list[Words] = []
        self._top: int | None = None
        """The key of the first line in view, or None to follow the end."""
        self._view: list[tuple[int, Strip]] | None = None
        self._earlier: Callable[[], Iterable[Event]] | None = None
        self._has_read = asyncio.Event()
        self._reading = self._hurry = False
        self._sought: re.Pattern[str] | None = None
        self._found_at: int | None = None
        self._opened: Entry | None = None
        """Unfolded only to show what was found."""

    def show(self, event: Event) -> None:
        if isinstance(event, Status) and list(event.queued) != [it.text for it in self._queued]:
            self._queued = [Words(text, queued=True) for text in event.queued]
            self.redraw()
        elif self.story.tell(event):
            self.redraw()

    def say(self, text: str) -> None:
        """Markdown from the cockpit itself."""
        self.add(Prose(text, own=True))

    def add(self, entry: Entry) -> None:
        self.story.add(entry)
        self.redraw()

    def clear(self) -> None:
        self.story, self._earlier = Story(), None
        self.unselect()
        self.follow()

    def restyle(self) -> None:
        for entry in self._all():
            entry.changed()
        self.redraw()

    def precede_with(self, earlier: Callable[[], Iterable[Event]]) -> None:
        """What came before the first entry. It is read on a thread, once somebody looks back."""
        self._earlier = earlier
        self.story.entries.insert(0, Remark("…", "Reading the earlier steps."))

    async def whole(self) -> list[Entry]:
        """Every entry, back to the first step. Cancelling this leaves the reading to go on."""
        self._hurry = True
        if self._earlier:
            self._look_back()
            await self._has_read.wait()
        return list(self.story.entries)

    def follow(self) -> None:
        self._top = None
        self.redraw()

    def unfold_all(self) -> None:
        self.story.unfolded = not self.story.unfolded
        for entry in self.story.entries:
            entry.unfolded = self.story.unfolded
        self._top = self._top and self._top - self._top % LINES_AN_ENTRY
        self.restyle()

    def mark(self, sought: re.Pattern[str] | None) -> None:
        self._sought, self._found_at = sought, None
        self.repaint()

    def reveal(self, index: int, occurrence: int) -> None:
        """Bring that occurrence of what is marked, in that entry, into view."""
        entry, sought = self.story.entries[index], self._sought
        assert sought
        if self._opened and self._opened is not entry:
            self._fold(self._opened, unfolded=False)

        def rows() -> list[int]:
            return [n for n, line in enumerate(entry.lines(self.size.width)) for _ in sought.finditer(line.text)]

        if not entry.unfolded and len(rows()) < len(sought.findall(entry.content)):
            self._fold(entry, unfolded=True)
            self._opened = entry
        self._found_at = index * LINES_AN_ENTRY + (rows()[: occurrence + 1] or [0])[-1]
        above = list(islice(self._backwards(self._found_at), max(self.size.height // 2, 1)))
        self._look_from(above[-1][0] if above else 0)

    def scroll_lines(self, lines: int) -> None:
        if lines and (view := self._in_view()):
            walk = self._forwards(view[0][0] + 1) if lines > 0 else self._backwards(view[0][0] - 1)
            self._look_from([view[0], *islice(walk, abs(lines))][-1][0])

    def redraw(self) -> None:
        was_drawn, self._view = self._view is not None, None
        subtitle = "" if self._top is None else "more below · page down"
        if subtitle != (self.border_subtitle or ""):
            self.border_subtitle = subtitle
        if was_drawn:
            self.repaint()

    def rows(self) -> Iterator[Strip]:
        for key, strip in self._in_view():
            text = strip.text if self._sought else ""
            for match in self._sought.finditer(text) if self._sought else ():
                start = cell_len(text[: match.start()])
                strip = highlight(strip, start, start + cell_len(match[0]), faint=key != self._found_at)
            yield self.with_selection(strip, key)

    def line_key(self, y: int) -> int:
        view = self._in_view()
        return view[min(y, len(view) - 1)][0] if view else 0

    def gutter_of(self, key: int) -> int:
        index, row = divmod(key, LINES_AN_ENTRY)
        return self._all()[index].seams(self.size.width)[row].gutter

    def lines_between(self, first: int, last: int) -> list[tuple[int, str]]:
        lines = []
        for key, strip in self._forwards(first):
            if key > last:
                break
            index, row = divmod(key, LINES_AN_ENTRY)
            lines.append((key, strip.text.rstrip() + self._all()[index].seams(self.size.width)[row].ending))
        return lines

    def on_resize(self) -> None:
        self.redraw()

    async def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down"):
            self.scroll_lines(-1 if event.key == "up" else 1)
        elif event.key == "home":
            await self.whole()
            self._look_from(0)
        elif event.key == "end":
            self.follow()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if not self.query_ancestor("#talk", Widget).has_focus_within:
            self.screen.set_focus(self.screen.query_one("Prompt"))

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if not at or at.y >= len(self._in_view()) or self._head not in (None, self._anchor):
            return
        if claim := event.style.meta.get("claim"):
            self.post_message(Invoked("claims", (claim,)))
            return
        index = self.line_key(at.y) // LINES_AN_ENTRY
        entry = self._all()[index]
        self._fold(entry, unfolded=not entry.unfolded)
        if self._top and not entry.unfolded:
            self._top = min(self._top, index * LINES_AN_ENTRY)
        self.redraw()

    def _look_back(self) -> None:
        if self._earlier and not self._reading:
            self._reading = True
            self.run_worker(self._read(self._earlier))

    async def _read(self, earlier: Callable[[], Iterable[Event]]) -> None:
        try:
            entries = await asyncio.to_thread(lambda: Story(self._paced(earlier())).entries)
        except OSError as error:
            entries = [Remark("!", f"The earlier steps cannot be read: {error}", "warning")]
        if self._earlier:  # else a new conversation has begun
            for entry in entries:
                entry.unfolded = self.story.unfolded
            self._earlier, self.story.entries[:1] = None, entries
            if self._top is not None:
                self._top = max(self._top + (len(entries) - 1) * LINES_AN_ENTRY, 0)
            self.unselect()
            self.redraw()
        self._has_read.set()

    def _paced(self, past: Iterable[Event]) -> Iterator[Event]:
        """While nobody waits for them, the reading thread leaves the interpreter to the drawing."""
        for n, event in enumerate(past):
            if n % EVENTS_AT_A_TIME == 0 and not self._hurry:
                time.sleep(0.004)
            yield event

    def _fold(self, entry: Entry, *, unfolded: bool) -> None:
        entry.unfolded, self._opened = unfolded, None if entry is self._opened else self._opened
        entry.changed()

    def _look_from(self, key: int) -> None:
        reaches_end = len(list(islice(self._forwards(key), self.size.height + 1))) <= self.size.height
        self._top = None if reaches_end else key
        self._hurry |= key < NEAR_THE_TOP
        self._look_back()
        self.redraw()

    def _all(self) -> list[Entry]:
        return [*self.story.entries, *self._queued] if self._queued else self.story.entries

    def _in_view(self) -> list[tuple[int, Strip]]:
        if self._view is None:
            end = len(self._all()) * LINES_AN_ENTRY - 1
            walk = self._backwards(end) if self._top is None else self._forwards(self._top)
            self._view = sorted(islice(walk, self.size.height), key=lambda line: line[0])
        return self._view

    def _forwards(self, key: int) -> Iterator[tuple[int, Strip]]:
        entries, width, (first, skip) = self._all(), self.size.width, divmod(key, LINES_AN_ENTRY)
        for index in range(first, len(entries)):
            lines = entries[index].lines(width)
            for n in range(skip if index == first else 0, len(lines)):
                yield index * LINES_AN_ENTRY + n, lines[n]

    def _backwards(self, key: int) -> Iterator[tuple[int, Strip]]:
        entries, width, (last, most) = self._all(), self.size.width, divmod(key, LINES_AN_ENTRY)
        for index in range(last, -1, -1):
            lines = entries[index].lines(width)
            for n in range(min(most, len(lines) - 1) if index == last else len(lines) - 1, -1, -1):
                yield index * LINES_AN_ENTRY + n, lines[n]
