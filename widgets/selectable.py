"""A panel of lines in which dragging the mouse selects, and letting go copies."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.strip import Strip

from me.widgets.clipboard import copy
from me.widgets.painting import RowPanel

Point = tuple[int, int]
"""A line's key, which stays with the line as the panel scrolls, and a column."""

REVERSED = Style(reverse=True)
UNDERLINED = Style(bold=True, underline=True)
LINE_END = 1 << 20


def highlight(strip: Strip, start: int, end: int, *, faint: bool = False) -> Strip:
    length = strip.cell_length
    if start >= min(end, length):
        return strip
    middle = Segment.apply_style(strip.crop(start, min(end, length)), post_style=UNDERLINED if faint else REVERSED)
    return Strip.join([strip.crop(0, start), Strip(middle), strip.crop(min(end, length), length)])


class Selectable(RowPanel):
    """Textual's own selection needs an offset in the style of every segment, which doubles the cost of a paint."""

    ALLOW_SELECT = False
    _anchor: Point | None = None
    _head: Point | None = None
    _dragging = False

    def line_key(self, y: int) -> int:
        raise NotImplementedError

    def lines_between(self, first: int, last: int) -> list[tuple[int, str]]:
        """Each line's key and text. A line that is not wrapped into the next ends in a newline."""
        raise NotImplementedError

    def gutter_of(self, key: int) -> int:
        """How many of a line's first cells are not its text."""
        return 0

    def scroll_lines(self, lines: int) -> None:
        raise NotImplementedError

    def turn_page(self, direction: int) -> None:
        self.scroll_lines(direction * max(self.size.height - 2, 1))

    def with_selection(self, strip: Strip, key: int) -> Strip:
        return highlight(strip, *span) if (span := self._span(key)) else strip

    def unselect(self) -> None:
        if self._head:
            self._anchor = self._head = None
            self.repaint()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.unselect()
        if event.button == 1 and event.get_content_offset(self):
            self._anchor, self._dragging = self._point(event), True
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragging:
            y = event.get_content_offset_capture(self).y
            self.scroll_lines((y >= self.size.height) - (y < 0))
            self._head = self._point(event)
            self.repaint()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if self._dragging:
            self._dragging = False
            self.release_mouse()
            if text := self._selected_text():
                copy(self.app, text)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-3)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(3)

    def _point(self, event: events.MouseEvent) -> Point:
        x, y = event.get_content_offset_capture(self)
        return self.line_key(min(max(y, 0), self.size.height - 1)), max(x, 0)

    def _span(self, key: int) -> tuple[int, int] | None:
        if not self._anchor or not self._head or self._anchor == self._head:
            return None
        (first, start), (last, end) = sorted((self._anchor, self._head))
        if not first <= key <= last:
            return None
        start = max(start if key == first else 0, self.gutter_of(key))
        return start, max(end + 1, start) if key == last else LINE_END

    def _selected_text(self) -> str:
        if not self._anchor or not self._head:
            return ""
        pieces = []
        for key, line in self.lines_between(*sorted((self._anchor[0], self._head[0]))):
            text = line.rstrip("\n")
            start, end = self._span(key) or (0, 0)
            pieces.append(Strip([Segment(text)]).crop(start, min(end, cell_len(text))).text + line[len(text) :])
        return "".join(pieces).strip("\n")
