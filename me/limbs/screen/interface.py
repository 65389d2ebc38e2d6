"""What a pane needs from a terminal emulator."""

from enum import IntFlag
from typing import Literal, NamedTuple, Protocol

SCROLLBACK_LINES = 10_000

Colour = int | tuple[int, int, int] | None
"""A palette index (0-255), red, green and blue, or None for the default."""


class Trait(IntFlag):
    BOLD = 1
    DIM = 2
    ITALIC = 4
    UNDERLINE = 8
    REVERSE = 16
    STRIKE = 32
    CONCEAL = 64


class Look(NamedTuple):
    foreground: Colour = None
    background: Colour = None
    traits: int = 0


class Run(NamedTuple):
    """Neighbouring cells that look alike. The text holds no control characters."""

    text: str
    look: Look


class Modes(NamedTuple):
    """What the program has asked of the terminal."""

    alternate_screen: bool = False
    application_cursor: bool = False
    bracketed_paste: bool = False
    cursor_visible: bool = True
    mouse: Literal["off", "click", "drag", "motion"] = "off"
    sgr_mouse: bool = False


class Screen(Protocol):
    """Row 0 is the top of the screen; rows -1 to -history are scrollback. Callers serialise access."""

    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows."""

    @property
    def cursor(self) -> tuple[int, int]:
        """Column and row."""

    @property
    def modes(self) -> Modes: ...

    @property
    def history(self) -> int:
        """Rows of scrollback; 0 on the alternate screen."""

    def feed(self, data: bytes) -> bytes:
        """Take a program's output, cut anywhere, and return the answers to its queries."""

    def resize(self, columns: int, rows: int) -> None: ...

    def take_dirty(self) -> set[int]:
        """The screen's rows that may have changed since the last call."""

    def runs(self, row: int) -> list[Run]:
        """A row from left to right. Unstyled blanks at its end may be left out."""

    def text(self, row: int) -> str:
        """A row's text without trailing blanks."""

    def wraps(self, row: int) -> bool:
        """Whether the row's line goes on in the next row."""

    def close(self) -> None: ...
