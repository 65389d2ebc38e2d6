"""pyte's screen, mended. pyte keeps the cursor, tab stops and character sets; the cells live in our rows.

As in pyte, a cursor one past the last column means that the next character wraps.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import pyte
from pyte.charsets import LAT1_MAP
from pyte.modes import DECAWM, DECOM, IRM
from pyte.screens import Margins

from me.limbs.screen.interface import SCROLLBACK_LINES, Look
from me.limbs.screen.rows import PLAIN, TAIL, PackedRow, Row, rewrap
from me.limbs.screen.widths import cluster_width, extends

_MAX_CLUSTER = 32


class _SavedCursor(NamedTuple):
    x: int = 0
    y: int = 0
    look: Look = PLAIN
    origin: bool = False
    charsets: tuple[int, str, str] = (0, LAT1_MAP, LAT1_MAP)


@dataclass
class _Page:
    rows: list[Row]
    saved: _SavedCursor


class Grid(pyte.Screen):
    margins: Margins

    def __init__(self, columns: int, lines: int) -> None:
        super().__init__(columns, lines)
        self.set_margins()

    def reset(self) -> None:
        super().reset()
        self.set_margins()
        self.g1_charset = LAT1_MAP
        self.look = PLAIN
        self.scrollback: deque[PackedRow] = deque(maxlen=SCROLLBACK_LINES)
        self.primary, self.alternate = (_Page(self._blank_rows(self.lines), _SavedCursor()) for _ in range(2))
        self.page = self.primary
        self._last_drawn = ""

    def show(self, page: _Page) -> None:
        self.page = page
        self.dirty.update(range(self.lines))

    def reshape(self, columns: int, lines: int) -> None:
        """Rewrap the primary screen and its scrollback. The program repaints the alternate one."""
        on_primary = self.page is self.primary
        place = self.cursor if on_primary else self.primary.saved
        rows = self.primary.rows
        while len(rows) > place.y + 1 and not rows[-1].text():
            rows.pop()
        rows[-1].wraps = False
        packed, (x, y) = rewrap(
            [*self.scrollback, *(row.pack() for row in rows)], columns, (place.x, len(self.scrollback) + place.y)
        )
        # Scrollback comes back into view only on a full screen, so that a cleared one stays clear.
        top = max(0, len(packed) - lines, y - place.y if self.scrollback and len(rows) < self.lines else 0)
        self.scrollback = deque(packed[:top], maxlen=SCROLLBACK_LINES)
        self.primary.rows = [row.unpack() for row in packed[top:]]
        if on_primary:
            self.cursor.x, self.cursor.y = x, max(0, y - top)
        else:
            self.primary.saved = self.primary.saved._replace(x=x, y=max(0, y - top))
            self.cursor.x, self.cursor.y = min(self.cursor.x, columns - 1), min(self.cursor.y, lines - 1)
        for page in (self.primary, self.alternate):
            page.rows = (page.rows + [Row() for _ in range(lines)])[:lines]
            for row in page.rows:
                row.crop(columns)
        if columns != self.columns:
            self.tabstops = set(range(8, columns, 8))
        self.columns, self.lines, self.margins = columns, lines, Margins(0, lines - 1)
        self.dirty = set(range(lines))

    def draw(self, data: str) -> None:
        charset = self.g1_charset if self.charset else self.g0_charset
        if charset is not LAT1_MAP:
            data = data.translate(charset)
        if data.isascii() and DECAWM in self.mode:
            start = 0
            while start < len(data):
                end = start + (self.columns - self.cursor.x or self.columns)
                self._put(data[start:end], self.look)
                start = end
            self._last_drawn = data[-1:]
            return
        for character in data:
            if not self._extend_previous(character) and (width := cluster_width(character)):
                self._put((character, TAIL)[:width], self.look)
                self._last_drawn = character

    def repeat(self, count: int) -> None:
        self.draw(self._last_drawn * count)

    def index(self) -> None:
        if self.cursor.y == self.margins.bottom:
            self.scroll_up(1)
        else:
            self.cursor_down()

    def reverse_index(self) -> None:
        if self.cursor.y == self.margins.top:
            self.scroll_down(1)
        else:
            self.ensure_hbounds()
            self.cursor_up()

    def scroll_up(self, count: int) -> None:
        gone = self._shift_rows(self.margins.top, -count)
        if self.margins.top == 0 and self.page is self.primary:
            self.scrollback.extend(map(Row.pack, gone))

    def scroll_down(self, count: int) -> None:
        self._shift_rows(self.margins.top, count)

    def shift_lines(self, count: int) -> None:
        """Insert lines at the cursor, or delete them if `count` is negative."""
        if self.margins.top <= self.cursor.y <= self.margins.bottom:
            self._shift_rows(self.cursor.y, count)
            self.carriage_return()

    def insert_blanks(self, count: int) -> None:
        row, x = self._edit_row(), self.cursor.x
        row.splice(x, x, " " * min(count, self.columns), self._blank_look())
        row.crop(self.columns)

    def delete_cells(self, count: int) -> None:
        row, x = self._edit_row(), self.cursor.x
        row.splice(x, x + count, "", PLAIN)
        self.erase_cells(max(x, self.columns - count), self.columns)

    def erase_cells(self, start: int, end: int) -> None:
        row, look = self._edit_row(), self._blank_look()
        if end >= self.columns:
            row.wraps = False
        if end >= self.columns and look == PLAIN:
            row.crop(start)
        else:
            row.write(start, " " * (min(end, self.columns) - start), look)

    def erase_line(self, how: int) -> None:
        if how <= 2:
            self.erase_cells(0 if how else self.cursor.x, self.cursor.x + 1 if how == 1 else self.columns)

    def erase_display(self, how: int) -> None:
        if how <= 2:
            self.erase_line(how)
            start, end = 0 if how else self.cursor.y + 1, self.cursor.y if how == 1 else self.lines
            self.page.rows[start:end] = self._blank_rows(end - start)
            self.dirty.update(range(start, end))
        elif how == 3 and self.page is self.primary:
            self.scrollback.clear()

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        margins = Margins((top or 1) - 1, min(bottom or self.lines, self.lines) - 1)
        if margins.top < margins.bottom or not (top or bottom):
            self.margins = margins
            self.cursor_position()

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        self.cursor_to_line(line)
        self.cursor_to_column(column)

    def cursor_up(self, count: int | None = None) -> None:
        limit = self.margins.top if self.cursor.y >= self.margins.top else 0
        self.cursor.y = max(self.cursor.y - (count or 1), limit)

    def cursor_down(self, count: int | None = None) -> None:
        limit = self.margins.bottom if self.cursor.y <= self.margins.bottom else self.lines - 1
        self.cursor.y = min(self.cursor.y + (count or 1), limit)

    def move_by_tabs(self, count: int) -> None:
        x = min(self.cursor.x, self.columns - 1)
        stops = sorted({0, *self.tabstops, self.columns - 1}, reverse=count < 0)
        if ahead := [stop for stop in stops if (stop - x) * count > 0]:
            self.cursor.x = ahead[: abs(count)][-1]

    def save_cursor(self) -> None:
        charsets = (self.charset, self.g0_charset, self.g1_charset)
        self.page.saved = _SavedCursor(self.cursor.x, self.cursor.y, self.look, DECOM in self.mode, charsets)

    def restore_cursor(self) -> None:
        x, y, self.look, origin, (self.charset, self.g0_charset, self.g1_charset) = self.page.saved
        self.cursor.x, self.cursor.y = min(x, self.columns), min(y, self.lines - 1)
        self.mode = self.mode | {DECOM} if origin else self.mode - {DECOM}

    def _put(self, glyphs: str | tuple[str, ...], look: Look, may_insert: bool = True) -> None:
        """Write cells that must stay on one row."""
        cursor, width = self.cursor, len(glyphs)
        if cursor.x + width > self.columns:
            if width > self.columns or (width > 1 and DECAWM not in self.mode):
                return
            if DECAWM in self.mode:
                row = self._edit_row()
                row.splice(cursor.x, self.columns, "", PLAIN)
                row.wraps = True
                self.index()
            cursor.x = 0 if DECAWM in self.mode else self.columns - 1
        if IRM in self.mode and may_insert:
            self.insert_blanks(width)
        self._edit_row().write(cursor.x, glyphs, look)
        cursor.x += width

    def _extend_previous(self, character: str) -> bool:
        row, x = self.page.rows[self.cursor.y], self.cursor.x - 1
        if not 0 <= x < len(row.glyphs):
            return False
        x -= row.is_tail(x)
        if not extends(row.glyphs[x], character):
            return False
        cluster = (row.glyphs[x] + character)[:_MAX_CLUSTER]
        if cluster_width(cluster) == 2 and not row.is_tail(x + 1):
            self.cursor.x = x
            self._put((cluster, TAIL), row.looks[x], may_insert=False)
        else:
            self._edit_row().glyphs[x] = cluster
        return True

    def _shift_rows(self, top: int, count: int) -> list[Row]:
        """Move the rows from `top` to the bottom margin down, or up if `count` is negative. Return those lost."""
        rows, end = self.page.rows, self.margins.bottom + 1
        fresh = self._blank_rows(min(abs(count), end - top))
        if count < 0:
            gone = rows[top : top + len(fresh)]
            rows[top:end] = rows[top + len(fresh) : end] + fresh
        else:
            gone = rows[end - len(fresh) : end]
            rows[top:end] = fresh + rows[top : end - len(fresh)]
        self.dirty.update(range(top, end))
        return gone

    def _edit_row(self) -> Row:
        self.dirty.add(self.cursor.y)
        return self.page.rows[self.cursor.y]

    def _blank_look(self) -> Look:
        return PLAIN if self.look.background is None else Look(background=self.look.background)

    def _blank_rows(self, count: int) -> list[Row]:
        look = self._blank_look()
        width = 0 if look is PLAIN else self.columns
        return [Row([" "] * width, [look] * width) for _ in range(count)]
