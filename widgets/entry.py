"""One thing in a transcript: how it is drawn and folded, what is searched in it, and how it is exported."""

from dataclasses import dataclass, field
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from me.text import counted, visible
from me.themes.palette import palette
from me.widgets.prose import base_style, lines_of
from me.widgets.unwrapping import Seam, seams

LONGEST_GLIMPSED_ROW = 1_000
WIDEST = 10_000
BLANK = Strip([])


def hanging(sign: str, text: Text, width: int, colour: str) -> list[Strip]:
    """Wrapped, with the sign before the first line and blanks before the rest."""
    first, rest = (Segment(f"{it} ", base_style() + Style(color=colour)) for it in (sign, " "))
    return [Strip([rest if n else first, *line]) for n, line in enumerate(lines_of(text, width - 2))]


def aside(sign: str, text: str, width: int, colour: str = "") -> list[Strip]:
    colour = colour or palette().muted
    return hanging(sign, Text(visible(text), colour), width, colour)


def glimpse(text: str, most: int, *, of_end: bool = False) -> tuple[str, str]:
    """The first or last lines, and a word on what is left out."""
    rows = text.split("\n")
    shown = "\n".join(row[:LONGEST_GLIMPSED_ROW] for row in (rows[-most:] if of_end else rows[:most]))
    more = counted(len(rows) - most, "more line") if len(rows) > most else "more"
    return shown, "" if shown == text else f"… {more}: click to unfold"


@dataclass(eq=False)
class Entry:
    gutter: ClassVar[int] = 2
    unfolded: bool = field(default=False, kw_only=True)
    _drawn: tuple[int, list[Strip]] | None = field(default=None, init=False)
    _seams: list[Seam] | None = field(default=None, init=False)

    def lines(self, width: int) -> list[Strip]:
        if self._drawn is None or self._drawn[0] != width:
            self._drawn, self._seams = (width, self.draw(width)), None
        return self._drawn[1]

    def seams(self, width: int) -> list[Seam]:
        wrapped = self.lines(width)
        if self._seams is None:
            longest = max(map(len, self.content.expandtabs().split("\n\n" if self.gutter == 0 else "\n")))
            whole = self.draw(min(width + 2 * longest, WIDEST))
            self._seams = seams([it.text for it in wrapped], [it.text for it in whole], self.gutter)
        return self._seams

    def changed(self) -> None:
        self._drawn = None

    def draw(self, width: int) -> list[Strip]:
        raise NotImplementedError

    @property
    def content(self) -> str:
        """All that it shows when unfolded."""
        raise NotImplementedError

    def exported(self) -> str:
        """As Markdown."""
        return "\n".join(f"> {row}" for row in self.content.strip().splitlines())
