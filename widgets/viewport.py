"""The rows of a pane that a panel shows: its end, or a stretch of its scrollback."""

from typing import TYPE_CHECKING

from rich.cells import cell_len
from textual.geometry import Size
from textual.strip import Strip

from me.widgets.looks import strip_of
from me.widgets.painting import NO_ROW

if TYPE_CHECKING:
    from me.limbs.display import Display


class Viewport:
    def __init__(self) -> None:
        self.lines: list[Strip] = []
        self.back = 0
        """How many lines it is scrolled back."""
        self.top = 0
        """The screen's row that is its first. Those of the scrollback are negative."""
        self.cursor: tuple[int, int] | None = None
        self._history = 0

    def line_key(self, y: int) -> int:
        return self._history + self.top + y

    def forget(self) -> None:
        self.lines = []

    def catch_up(self, display: "Display", size: Size) -> list[int]:
        """Take from the screen the rows that changed, and say which of its own those are."""
        width, height = size
        with display.held() as screen:
            dirty, rows, history = screen.take_dirty(), screen.size[1], screen.history
            cursor = screen.cursor if screen.modes.cursor_visible else None
            bottom = min(max(screen.cursor[1] + 1 - height, 0), max(rows - height, 0))
            was_back = self.back
            self.back = min(self.back + (history - self._history if self.back else 0), history + bottom)
            top = bottom - max(self.back, 0)
            if was_back or top != self.top or len(self.lines) != height:
                dirty = set(range(top, top + height))
                self.lines = [NO_ROW] * height
            for row in dirty:
                if top <= row < min(top + height, rows):
                    self.lines[row - top] = strip_of(screen.runs(row), width)
        if cursor != self.cursor:
            dirty |= {it[1] for it in (cursor, self.cursor) if it}
        self.top, self._history, self.cursor = top, history, cursor
        return [row - top for row in dirty if top <= row < top + height]


def text_between(display: "Display", first: int, last: int) -> list[tuple[int, str]]:
    """Each line's key and text. One that wraps keeps its blanks, and any other ends in a newline."""
    lines = []
    with display.held() as screen:
        (columns, rows), history = screen.size, screen.history
        for key in range(max(first, 0), min(last + 1, history + rows)):
            text = screen.text(key - history)
            lines.append((key, text + (" " * (columns - cell_len(text)) if screen.wraps(key - history) else "\n")))
    return lines
