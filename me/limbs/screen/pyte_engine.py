"""The portable engine: our tokenizer driving pyte's screen."""

import re
from collections.abc import Callable
from functools import lru_cache

from pyte.charsets import LAT1_MAP, VT100_MAP
from pyte.modes import DECOM

from me.limbs.screen import protocol
from me.limbs.screen.interface import Modes, Run
from me.limbs.screen.pyte_grid import Grid
from me.limbs.screen.rows import PLAIN, Row
from me.limbs.screen.sgr import restyle
from me.limbs.screen.tokenizer import Tokenizer

_MAX_PARAMETER = 65_535
_PARAMETERS = re.compile(r"([<=>?]?)([\d;]*)")
# pyte keeps a private mode beside the standard ones by shifting its number.
_PRIVATE_SHIFT = 5
_STANDARD_MODES = (4, 20)
_SAVE_CURSOR_MODE = 1048
# pyte's table also redraws "+,-.0_", as only the Linux console does.
_LINE_DRAWING = LAT1_MAP[:0x60] + VT100_MAP[0x60:0x7F]

_CONTROLS: dict[str, Callable[[Grid], None]] = {
    "\b": Grid.backspace,
    "\t": lambda grid: grid.move_by_tabs(1),
    "\r": Grid.carriage_return,
    "\x0e": Grid.shift_out,
    "\x0f": Grid.shift_in,
}
# These take a count or a place, which is 1 by default. The first group cancels a pending wrap.
_MOVES_AND_EDITS: dict[str, Callable[[Grid, int], None]] = {
    "@": Grid.insert_blanks,
    "A": Grid.cursor_up,
    "B": Grid.cursor_down,
    "C": Grid.cursor_forward,
    "D": Grid.cursor_back,
    "E": Grid.cursor_down1,
    "F": Grid.cursor_up1,
    "G": Grid.cursor_to_column,
    "P": Grid.delete_cells,
    "X": lambda grid, count: grid.erase_cells(grid.cursor.x, grid.cursor.x + count),
    "`": Grid.cursor_to_column,
    "a": Grid.cursor_forward,
    "d": Grid.cursor_to_line,
    "e": Grid.cursor_down,
}
_OTHER_COUNTED: dict[str, Callable[[Grid, int], None]] = {
    "I": Grid.move_by_tabs,
    "L": Grid.shift_lines,
    "M": lambda grid, count: grid.shift_lines(-count),
    "S": Grid.scroll_up,
    "T": Grid.scroll_down,
    "Z": lambda grid, count: grid.move_by_tabs(-count),
    "b": Grid.repeat,
}


class PyteScreen:
    def __init__(self, columns: int, rows: int) -> None:
        self._grid = Grid(columns, rows)
        self._interpreter = _Interpreter(self._grid)
        self._tokenizer = Tokenizer(self._interpreter)

    @property
    def size(self) -> tuple[int, int]:
        return self._grid.columns, self._grid.lines

    @property
    def cursor(self) -> tuple[int, int]:
        return _cursor(self._grid)

    @property
    def modes(self) -> Modes:
        on = {mode for mode in protocol.INPUT_MODES if mode << _PRIVATE_SHIFT in self._grid.mode}
        return protocol.summarise_modes(on, alternate_screen=self._grid.page is self._grid.alternate)

    @property
    def history(self) -> int:
        return len(self._grid.scrollback) if self._grid.page is self._grid.primary else 0

    def feed(self, data: bytes) -> bytes:
        self._tokenizer.feed(data)
        replies, self._interpreter.replies = self._interpreter.replies, []
        return b"".join(protocol.vetted(reply.encode()) for reply in replies)

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != self.size:
            self._grid.reshape(columns, rows)

    def take_dirty(self) -> set[int]:
        dirty, self._grid.dirty = self._grid.dirty, set()
        return dirty

    def runs(self, row: int) -> list[Run]:
        return self._row(row).runs()

    def text(self, row: int) -> str:
        return self._row(row).text()

    def wraps(self, row: int) -> bool:
        return self._row(row).wraps

    def close(self) -> None:
        self._grid.scrollback.clear()

    def _row(self, row: int) -> Row:
        return self._grid.page.rows[row] if row >= 0 else self._grid.scrollback[row].unpack()


class _Interpreter:
    """Turns tokens into changes of the grid, and queries into replies."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self.draw = grid.draw
        self.replies: list[str] = []

    def control(self, character: str) -> None:
        if character in "\n\v\f":
            self._grid.ensure_hbounds()
            self._grid.linefeed()
        elif action := _CONTROLS.get(character):
            action(self._grid)

    def escape(self, command: str) -> None:
        grid = self._grid
        match command:
            case "7":
                grid.save_cursor()
            case "8":
                grid.restore_cursor()
            case "D":
                grid.ensure_hbounds()
                grid.index()
            case "E":
                grid.carriage_return()
                grid.index()
            case "H":
                grid.tabstops.add(_cursor(grid)[0])
            case "M":
                grid.reverse_index()
            case "#8":
                grid.set_margins()
                grid.page.rows = [Row(["E"] * grid.columns, [PLAIN] * grid.columns) for _ in range(grid.lines)]
                grid.show(grid.page)
            case "Z":
                self.control_sequence("", "c")
            case "c":
                grid.reset()
            case "(0" | "(A" | "(B":
                grid.g0_charset = _LINE_DRAWING if command == "(0" else LAT1_MAP
            case ")0" | ")A" | ")B":
                grid.g1_charset = _LINE_DRAWING if command == ")0" else LAT1_MAP

    def control_sequence(self, parameters: str, command: str) -> None:
        grid = self._grid
        if command == "m":
            if not parameters.strip("0123456789;:"):
                grid.look = restyle(grid.look, parameters)
            return
        marker, numbers = _parse(parameters)
        first = numbers[0]
        match marker + command:
            case "H" | "f":
                grid.cursor_position(*numbers[:2])
            case name if name in _MOVES_AND_EDITS:
                grid.ensure_hbounds()
                _MOVES_AND_EDITS[name](grid, first or 1)
            case name if name in _OTHER_COUNTED:
                _OTHER_COUNTED[name](grid, first or 1)
            case "J" | "?J" | "K" | "?K":
                if first <= 2:
                    grid.ensure_hbounds()
                (grid.erase_display if command == "J" else grid.erase_line)(first)
            case "h" | "l":
                for mode in set(numbers).intersection(_STANDARD_MODES):
                    (grid.mode.add if command == "h" else grid.mode.discard)(mode)
            case "?h" | "?l":
                for mode in numbers:
                    self._set_private_mode(mode, command == "h")
            case "g":
                grid.clear_tab_stop(first)
            case "r":
                grid.set_margins(*numbers[:2])
            case "s":
                grid.save_cursor()
            case "u":
                grid.restore_cursor()
            case query:
                self._answer(query, first)

    def _set_private_mode(self, mode: int, on: bool) -> None:
        grid = self._grid
        (grid.mode.add if on else grid.mode.discard)(mode << _PRIVATE_SHIFT)
        keeps_cursor = mode in (_SAVE_CURSOR_MODE, 1049)
        if keeps_cursor and on:
            grid.save_cursor()
        if mode in protocol.ALTERNATE_SCREENS:
            if mode == 1047 and not on and grid.page is grid.alternate:
                grid.ensure_hbounds()
                grid.erase_display(2)
            grid.show(grid.alternate if on else grid.primary)
            if mode == 1049 and on:
                grid.alternate.rows = [Row() for _ in range(grid.lines)]
        if keeps_cursor and not on:
            grid.restore_cursor()
        if mode == protocol.ORIGIN:
            grid.cursor_position()

    def _answer(self, query: str, subject: int) -> None:
        grid = self._grid
        match query, subject:
            case "c", 0:
                self.replies.append("\x1b[?62;22c")  # A VT220 with colour.
            case ">c", 0:
                self.replies.append("\x1b[>1;0;0c")
            case "n", 5:
                self.replies.append("\x1b[0n")
            case "n", 6:
                x, y = _cursor(grid)
                top = grid.margins.top if DECOM in grid.mode else 0
                self.replies.append(f"\x1b[{max(y - top, 0) + 1};{x + 1}R")
            case "?$p", mode:
                on = mode << _PRIVATE_SHIFT in grid.mode or mode == protocol.GRAPHEME_CLUSTERS
                self.replies.append(f"\x1b[?{mode};{1 if on else 2}$y")


def _cursor(grid: Grid) -> tuple[int, int]:
    return min(grid.cursor.x, grid.columns - 1), grid.cursor.y


@lru_cache(maxsize=4096)
def _parse(parameters: str) -> tuple[str, tuple[int, ...]]:
    """The private marker and at least one number. Malformed parameters get a marker that no command has."""
    parts = _PARAMETERS.fullmatch(parameters)
    if parts is None:
        return "malformed", (0,)
    return parts[1], tuple(min(int(number or 0), _MAX_PARAMETER) for number in parts[2].split(";"))
