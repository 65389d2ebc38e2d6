"""The conversation. Only the entries in view are ever drawn, so its length costs nothing."""

from collections.abc import Iterator
from itertools import islice

from textual import events
from textual.strip import Strip

from me.kernel.actions import Call
from me.kernel.events import (
    Event,
    Heard,
    Notice,
    Replied,
    RunEnded,
    Spoke,
    Status,
    Streamed,
    ToolFinished,
    ToolStarted,
)
from me.themes.palette import palette
from me.widgets.entries import Entry, Prose, Remark, Thought, ToolUse, Words
from me.widgets.selectable import Selectable

LINES_AN_ENTRY = 1 << 24
"""A line's key is its entry's index times this, plus its place in the entry."""


class Transcript(Selectable, can_focus=True):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.border_title = "conversation"
        self._entries: list[Entry] = []
        self._draft: tuple[Thought, Prose] | None = None
        self._queued: list[Entry] = []
        self._tool: ToolUse | None = None
        self._top: int | None = None
        """The key of the first line in view, or None to follow the end."""
        self._view: list[tuple[int, Strip]] | None = None
        self._unfolded = False

    def show(self, event: Event) -> None:
        colours = palette()
        match event:
            case Status(queued=queued) if len(queued) != len(self._queued):
                self._queued = [Words(text, queued=True) for text in queued]
            case Heard(text):
                self._add(Words(text))
            case Streamed("discard"):
                self._fill_draft("", "")
            case Streamed(kind, piece):
                entry = self._open_draft()[kind == "text"]
                assert isinstance(entry, Thought | Prose)
                entry.text += piece
                entry.changed()
            case Replied(text, thinking):
                self._fill_draft(thinking, text)
            case ToolStarted(call_id, name, arguments, step):
                self._tool = ToolUse(Call(call_id, name, arguments), step)
                self._add(self._tool)
            case ToolFinished() if self._tool:
                self._tool.end = event
                self._tool.changed()
            case Spoke(text, target, also_in_response=False):
                for said in self._entries[-50:]:
                    if isinstance(said, Prose) and said.text == text and not said.spoken_to:
                        said.spoken_to = target
                        said.changed()
            case Notice(layer, text, level):
                self._add(
                    Remark(
                        "·" if level == "info" else "!",
                        f"{layer}: {text}",
                        colours.muted if level == "info" else colours.warning,
                    )
                )
            case RunEnded(ending, text) if ending != "done":
                self._add(Remark("■", text, colours.error if ending == "failed" else colours.warning))
            case _:
                return
        self._redraw()

    def say(self, text: str) -> None:
        """Markdown from the cockpit itself."""
        self._add(Prose(text))
        self._redraw()

    def clear(self) -> None:
        self._entries, self._draft, self._top = [], None, None
        self._redraw()

    def follow(self) -> None:
        self._top = None
        self._redraw()

    def unfold_all(self) -> None:
        self._unfolded = not self._unfolded
        for entry in self._entries:
            entry.unfolded = self._unfolded
            entry.changed()
        self.follow()

    def scroll_lines(self, lines: int) -> None:
        if not lines or not (view := self._in_view()):
            return
        walk = self._forwards(view[0][0] + 1) if lines > 0 else self._backwards(view[0][0] - 1)
        self._top = [view[0], *islice(walk, abs(lines))][-1][0]
        if len(list(islice(self._forwards(self._top), self.size.height + 1))) <= self.size.height:
            self._top = None
        self._redraw()

    def render_line(self, y: int) -> Strip:
        view = self._in_view()
        key, strip = view[y] if y < len(view) else (-1, Strip([]))
        return self.with_selection(strip, key).adjust_cell_length(self.size.width, self.rich_style)

    def line_key(self, y: int) -> int:
        view = self._in_view()
        return view[min(y, len(view) - 1)][0] if view else 0

    def lines_between(self, first: int, last: int) -> list[tuple[int, str]]:
        lines = []
        for key, strip in self._forwards(first):
            if key > last:
                break
            lines.append((key, strip.text.rstrip() + "\n"))
        return lines

    def on_resize(self) -> None:
        self._redraw()

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down"):
            self.scroll_lines(-1 if event.key == "up" else 1)
        elif event.key == "home":
            self._top = 0
            self._redraw()
        elif event.key == "end":
            self.follow()

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at and at.y < len(self._in_view()) and self._head in (None, self._anchor):
            entry = self._all()[self.line_key(at.y) // LINES_AN_ENTRY]
            entry.unfolded = not entry.unfolded
            entry.changed()
            self._redraw()

    def _add(self, entry: Entry) -> None:
        entry.unfolded = self._unfolded
        self._entries.append(entry)

    def _open_draft(self) -> tuple[Thought, Prose]:
        if self._draft is None:
            self._draft = Thought(), Prose()
            for entry in self._draft:
                self._add(entry)
        return self._draft

    def _fill_draft(self, thinking: str, text: str) -> None:
        thought, prose = self._open_draft()
        thought.text, prose.text, self._draft = thinking, text, None
        thought.changed()
        prose.changed()

    def _redraw(self) -> None:
        self._view = None
        subtitle = "" if self._top is None else "more below · page down"
        if subtitle != (self.border_subtitle or ""):
            self.border_subtitle = subtitle
        self.refresh()

    def _all(self) -> list[Entry]:
        return self._entries + self._queued if self._queued else self._entries

    def _in_view(self) -> list[tuple[int, Strip]]:
        if self._view is None:
            if self._top is None:
                self._view = list(islice(self._backwards(len(self._all()) * LINES_AN_ENTRY - 1), self.size.height))[
                    ::-1
                ]
            else:
                self._view = list(islice(self._forwards(self._top), self.size.height))
        return self._view

    def _forwards(self, key: int) -> Iterator[tuple[int, Strip]]:
        entries, (first, skip) = self._all(), divmod(key, LINES_AN_ENTRY)
        for index in range(first, len(entries)):
            lines = entries[index].lines(self.size.width)
            for n in range(skip if index == first else 0, len(lines)):
                yield index * LINES_AN_ENTRY + n, lines[n]

    def _backwards(self, key: int) -> Iterator[tuple[int, Strip]]:
        entries, (last, most) = self._all(), divmod(key, LINES_AN_ENTRY)
        for index in range(last, -1, -1):
            lines = entries[index].lines(self.size.width)
            for n in range(min(most, len(lines) - 1) if index == last else len(lines) - 1, -1, -1):
                yield index * LINES_AN_ENTRY + n, lines[n]
