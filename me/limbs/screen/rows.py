"""The pyte engine's rows: editable on the screen, packed in scrollback, and rewrapped to a new width."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from me.limbs.screen.interface import Look, Run
from me.limbs.screen.widths import fit

PLAIN = Look()
TAIL = ""
"""The glyph in the second cell of a wide character."""


@dataclass(slots=True)
class Row:
    """Cells past the end of the lists are plain blanks."""

    glyphs: list[str] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    wraps: bool = False

    def write(self, column: int, glyphs: Sequence[str], look: Look) -> None:
        self.splice(column, column + len(glyphs), glyphs, look)

    def splice(self, start: int, end: int, glyphs: Sequence[str], look: Look) -> None:
        """Replace the cells from `start` up to `end`; those after them shift to fit."""
        missing = start - len(self.glyphs)
        if missing > 0:
            self.glyphs += " " * missing
            self.looks += [PLAIN] * missing
        elif missing < 0:
            self._blank_if_split(start)
            self._blank_if_split(end)
        self.glyphs[start:end] = glyphs
        self.looks[start:end] = [look] * len(glyphs)

    def crop(self, columns: int) -> None:
        self._blank_if_split(columns)
        del self.glyphs[columns:], self.looks[columns:]

    def is_tail(self, column: int) -> bool:
        return column < len(self.glyphs) and self.glyphs[column] == TAIL

    def text(self) -> str:
        return "".join(self.glyphs).rstrip(" ")

    def runs(self) -> list[Run]:
        glyphs = self.glyphs
        if not self.text().isascii():
            glyphs = [glyph and fit(glyph, 1 + self.is_tail(column + 1)) for column, glyph in enumerate(glyphs)]
        runs, start = [], 0
        for look, length in self._spans():
            runs.append(Run("".join(glyphs[start : start + length]), look))
            start += length
        return runs

    def pack(self) -> "PackedRow":
        text = "".join(self.glyphs)
        one_each = text.isascii() or (len(text) == len(self.glyphs) and TAIL not in self.glyphs)
        return PackedRow(text if one_each else tuple(self.glyphs), self._spans(), self.wraps)

    def _spans(self) -> tuple[tuple[Look, int], ...]:
        return tuple([(look, len(list(cells))) for look, cells in groupby(self.looks)])

    def _blank_if_split(self, column: int) -> None:
        """Half of a wide character cannot stand alone."""
        if self.is_tail(column):
            self.glyphs[column - 1 : column + 1] = "  "
            self.looks[column - 1 : column + 1] = PLAIN, PLAIN


class PackedRow(NamedTuple):
    glyphs: Sequence[str]
    spans: tuple[tuple[Look, int], ...]
    wraps: bool

    def unpack(self) -> Row:
        looks: list[Look] = []
        for look, length in self.spans:
            looks += [look] * length
        return Row(list(self.glyphs), looks, self.wraps)


def rewrap(rows: Iterable[PackedRow], columns: int, cursor: tuple[int, int]) -> tuple[list[PackedRow], tuple[int, int]]:
    """Break the lines at a new width, and follow the cursor's column and row to their new place."""
    result: list[PackedRow] = []
    line, cursor_offset = Row(), None
    x, y = cursor
    for number, packed in enumerate(rows):
        if not (line.glyphs or packed.wraps or number == y or len(packed.glyphs) > columns):
            result.append(packed)
            continue
        if number == y:
            cursor_offset = len(line.glyphs) + x
        row = packed.unpack()
        line.glyphs += row.glyphs
        line.looks += row.looks
        if packed.wraps:
            continue
        for start, piece in _break_line(line, columns):
            if cursor_offset is not None and cursor_offset >= start:
                cursor = (min(cursor_offset - start, columns), len(result))
            result.append(piece.pack())
        line, cursor_offset = Row(), None
    return result, cursor


def _break_line(line: Row, columns: int) -> Iterator[tuple[int, Row]]:
    """Yield each row with the offset of its first cell. Trailing blanks never make a row of their own."""
    length = len(line.glyphs)
    while length and line.glyphs[length - 1] == " ":
        length -= 1
    start = 0
    while True:
        end = start + columns
        if line.is_tail(end):
            end += -1 if columns > 1 else 1
        piece = Row(line.glyphs[start:end], line.looks[start:end], wraps=end < length)
        piece.crop(columns)
        yield start, piece
        if not piece.wraps:
            return
        start = end
