"""Finds a text among the rows of a pane, also where a line wraps."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from rich.cells import cell_len


class Finds:
    """Case matters only if the query has a capital."""

    def __init__(self, rows: list[tuple[int, str]], query: str) -> None:
        """Each row is its key and its text, which ends in a newline unless it wraps. The keys are consecutive."""
        self._first = rows[0][0] if rows else 0
        self._starts = [0, *accumulate(len(text) for _, text in rows)]
        self._text = "".join(text for _, text in rows)
        pattern = re.compile(re.escape(query), re.IGNORECASE if query == query.lower() else 0)
        self._places = [it.start() for it in pattern.finditer(self._text)] if query else []
        self._length = len(query)
        self.current = len(self._places) - 1

    def __len__(self) -> int:
        return len(self._places)

    def turn(self, by: int) -> None:
        self.current = (self.current + by) % max(len(self), 1)

    @property
    def row(self) -> int:
        return self._first + bisect_right(self._starts, self._places[self.current]) - 1

    @property
    def line(self) -> str:
        place = self._places[self.current]
        return self._text[self._text.rfind("\n", 0, place) + 1 :].partition("\n")[0]

    def on_row(self, key: int) -> list[tuple[int, int, bool]]:
        """The columns of each match, and whether it is the current one."""
        if not 0 <= key - self._first < len(self._starts) - 1:
            return []
        start, end = self._starts[key - self._first : key - self._first + 2]
        spans = []
        for n in range(bisect_right(self._places, start - self._length), bisect_left(self._places, end)):
            place = self._places[n]
            before, through = self._text[start:place], self._text[start : min(place + self._length, end)]
            spans.append((cell_len(before), cell_len(through), n == self.current))
        return spans
