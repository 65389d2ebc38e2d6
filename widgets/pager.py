"""Scrolls through passages of text. Only those in view are wrapped, so their number costs nothing."""

from collections.abc import Iterator
from itertools import islice, pairwise, zip_longest
from typing import TYPE_CHECKING

from rich._wrap import divide_line
from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from me.limbs.screen.interface import Run
from me.text import visible
from me.themes.palette import palette
from me.widgets.looks import strip_of
from me.widgets.prose import base_style, diff_lines

if TYPE_CHECKING:
    from me.history.views import Passage, View

WHEEL_ROWS = 3
LONGEST_PROSE = 2_000
"""A longer line is cut at the edge, which is quicker than between words."""
Row = tuple[str, str] | list[Run]
"""Text with its style, or a row of a terminal."""


class Pager(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._view: View = ()
        self._top = 0, 0
        """A passage, and a row of it."""
        self._at_end = False
        self._wrapped: dict[int, list[Row]] = {}
        self._shown: list[Row] = []

    def put(self, view: "View", *, at_end: bool = False) -> None:
        self._view, self._wrapped = view, {}
        self.go(end=at_end)

    def go(self, *, end: bool) -> None:
        self._at_end, self._top = end, (len(self._view) if end else 0, 0)
        self._settle(0)

    def scroll_lines(self, rows: int) -> None:
        self._at_end = False
        self._settle(rows)

    def turn_page(self, direction: int) -> None:
        self.scroll_lines(direction * max(self.size.height - 1, 1))

    def on_resize(self) -> None:
        self._wrapped, self._top = {}, (len(self._view) if self._at_end else self._top[0], 0)
        self._settle(0)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.scroll_lines(WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.scroll_lines(-WHEEL_ROWS)

    def render_line(self, y: int) -> Strip:
        row, width = self._shown[y] if y < len(self._shown) else ("", ""), self.size.width - 1
        if isinstance(row, list):
            strip = strip_of([run._replace(text=visible(run.text)) for run in row], width)
        else:
            style = base_style() + Style.parse(row[1])
            strip = Strip([Segment(row[0], style)]).adjust_cell_length(width, style)
        more_below = y == self.size.height - 1 < len(self._shown) - 1
        sign = "↑" if y == 0 and self._top != (0, 0) else "↓" if more_below else " "
        return Strip([*strip, Segment(sign, base_style() + Style(color=palette().accent))])

    def _settle(self, rows: int) -> None:
        if not (height := self.size.height):
            return  # wrapping waits until the width is known
        self._move(rows)
        if spare := height - len(list(islice(self._from_top(), height))):
            self._move(-spare)
        before, self._shown = self._shown, list(islice(self._from_top(), height + 1))
        changed = {y for y, (old, new) in enumerate(zip_longest(before, self._shown)) if old != new}
        self.refresh(*(Region(0, y, self.size.width, 1) for y in {0, height - 1, *changed}))  # the ends have arrows

    def _move(self, rows: int) -> None:
        index, row = self._top[0], self._top[1] + rows
        while row < 0 < index:
            index -= 1
            row += len(self._rows(index))
        while index < len(self._view) and row >= len(self._rows(index)):
            row -= len(self._rows(index))
            index += 1
        self._top = index, max(row, 0) if index < len(self._view) else 0

    def _from_top(self) -> Iterator[Row]:
        first, row = self._top
        for index in range(first, len(self._view)):
            yield from islice(self._rows(index), row if index == first else 0, None)

    def _rows(self, index: int) -> list[Row]:
        if index not in self._wrapped:
            passage = self._view[index]
            gap: list[Row] = [("", "")] * bool(index and passage.tone == "heading")
            self._wrapped[index] = gap + _wrap(passage, max(self.size.width - 1, 10))
        return self._wrapped[index]


def _wrap(passage: "Passage", width: int) -> list[Row]:
    if passage.picture:
        return [piece for row in passage.picture.rows for piece in _fold(row, width)]
    if passage.tone == "diff":
        lines = diff_lines(passage.text)
    else:
        style = "bold " * (passage.tone == "heading") + getattr(palette(), passage.tone)
        lines = [(line, style) for line in visible(passage.text).split("\n")]
    return [(piece, style) for line, style in lines for piece in _pieces(line.expandtabs(4), width)]


def _pieces(line: str, width: int) -> list[str]:
    if len(line) > LONGEST_PROSE:
        return chop_cells(line, width)
    breaks = divide_line(line, width) if cell_len(line) > width else []
    return [line[start:end] for start, end in pairwise([0, *breaks, len(line)])]


def _fold(runs: list[Run], width: int) -> list[list[Run]]:
    """A pane may have been wider than the pager is."""
    rows: list[list[Run]] = [[]]
    room = width
    for text, look in runs:
        while cell_len(text) > room:
            head = chop_cells(text, room)[0] if room > 1 else ""
            rows[-1].append(Run(head, look))
            rows.append([])
            text, room = text[len(head) :], width
        rows[-1].append(Run(text, look))
        room -= cell_len(text)
    return rows
