"""The fast engine: Ghostty's terminal core."""

import ctypes
import re
import weakref
from ctypes import byref, c_bool, c_int, c_size_t, c_uint16, c_uint64, c_void_p, sizeof
from typing import Any

from me.limbs.screen import libghostty as vt
from me.limbs.screen.backlog import GUSH_BYTES, Backlog
from me.limbs.screen.ghostty_cells import BLANK_CONTROLS, is_cluster, read_runs
from me.limbs.screen.interface import SCROLLBACK_LINES, Modes, Run
from me.limbs.screen.libghostty import call, lib, slow_lib
from me.limbs.screen.protocol import GRAPHEME_CLUSTERS, INPUT_MODES, summarise_modes, vetted

# The line limit should bind first; this one caps very wide or very colourful history.
_SCROLLBACK_BYTES = 64 << 20
_CELL_PIXELS = (8, 16)
_SIDE_MARGINS = 69
_ASK_MARGINS = b"\x1bP$qr\x1b\\"
# How a character starts, in UTF-8, that can widen a cluster or join the next character to one.
_WIDENERS = (
    *(b"\xe0", b"\xe1", b"\xea", b"\xf0\x90", b"\xf0\x91", b"\xf0\x96"),  # the scripts of South Asia, and old ones
    *(b"\xef\xb8", b"\xf0\x9f\x8f", b"\xe2\x80\x8d"),  # variation selectors, skin tones, the joiner
    *(b"\xe3\x80\xae", b"\xe3\x80\xaf", b"\xef\xbe", b"\xf0\x9d\x85"),  # tone, voicing and musical marks
    *(b"\xd8%c" % last for last in range(0x80, 0x86)),  # Arabic prefixes
    *(b"\xdb\x9d", b"\xdc\x8f"),  # and two more
)
_MAY_WIDEN = re.compile(rb"((?:%b)[\x80-\xbf]*)" % b"|".join(_WIDENERS))
_CHARACTER = re.compile(rb".[\x80-\xbf]{0,3}", re.DOTALL)
# A cut character waits for the next chunk.
_UNFINISHED = re.compile(rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})?\Z")


class GhosttyScreen:
    def __init__(self, columns: int, rows: int) -> None:
        self._terminal, self._render, self._row_iterator = c_void_p(), c_void_p(), c_void_p()
        call(lib.ghostty_terminal_new, None, byref(self._terminal), columns, rows)
        call(lib.ghostty_render_state_new, None, byref(self._render))
        call(lib.ghostty_render_state_row_iterator_new, None, byref(self._row_iterator))
        self._free = weakref.finalize(self, _free, self._terminal, self._render, self._row_iterator)
        self._free.atexit = False  # A reader thread may still be feeding.
        self._size = (columns, rows)
        self._visible_cells: dict[int, list[int]] = {}
        self._dirty: set[int] = set()
        self._stale = True
        self._unfinished = b""
        self._backlog: Backlog | None = None

        replies: list[bytes] = []
        self._replies = replies
        self._on_reply = vt.ReplyCallback(lambda _terminal, _user, data, size: replies.append(bytes(data[:size])))
        for option, value in (
            (vt.Option.WRITE_PTY, self._on_reply),
            (vt.Option.SCROLLBACK_MAX_LINES, byref(c_size_t(SCROLLBACK_LINES))),
            (vt.Option.SCROLLBACK_MAX_BYTES, byref(c_size_t(_SCROLLBACK_BYTES))),
            (vt.Option.MODE_DEFAULT, byref(vt.TerminalModeConfig(GRAPHEME_CLUSTERS, True))),
            (vt.Option.KITTY_IMAGE_STORAGE_LIMIT, byref(c_uint64(0))),
            (vt.Option.GLYPH_PROTOCOL, byref(c_bool(False))),
            (vt.Option.APC_MAX_BYTES, byref(c_size_t(0))),
        ):
            call(lib.ghostty_terminal_set, self._terminal, option, value)

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    @property
    def cursor(self) -> tuple[int, int]:
        self._catch_up()
        return self._get(vt.Data.CURSOR_X, c_uint16()), self._get(vt.Data.CURSOR_Y, c_uint16())

    @property
    def modes(self) -> Modes:
        on = {mode for mode in INPUT_MODES if self._get(vt.Data.MODE, vt.TerminalModeConfig(mode))}
        return summarise_modes(on, alternate_screen=bool(self._get(vt.Data.ACTIVE_SCREEN, c_int())))

    @property
    def history(self) -> int:
        self._catch_up()
        return self._get(vt.Data.SCROLLBACK_ROWS, c_size_t())

    def feed(self, data: bytes) -> bytes:
        self._stale = True
        if not self._backlog and len(data) >= GUSH_BYTES and self._scrolls_whole():
            # The rows that the first lines overwrite have to leave the history too.
            self._backlog = Backlog(SCROLLBACK_LINES + 2 * self._size[1])
        if self._backlog and self._backlog.add(data):
            return b""
        self._catch_up()
        self._write_carefully(data)
        if self._get(vt.Data.COLS, c_uint16()) != self._size[0]:
            self.resize(*self._size)  # The program switched to 80 or 132 columns, but the pane did not.
        answer = b"".join(map(vetted, self._replies))
        self._replies.clear()
        return answer

    def resize(self, columns: int, rows: int) -> None:
        self._catch_up()
        call(slow_lib.ghostty_terminal_resize, self._terminal, columns, rows, *_CELL_PIXELS)
        self._size = (columns, rows)
        self._stale = True

    def take_dirty(self) -> set[int]:
        self._refresh()
        dirty, self._dirty = self._dirty, set()
        return {row for row in dirty if row < self._size[1]}

    def runs(self, row: int) -> list[Run]:
        place = self._locate(row)
        return read_runs(self._cells(row, place), place)

    def text(self, row: int) -> str:
        start = self._locate(row)
        line = vt.Selection(sizeof(vt.Selection), start, start)
        line.end.x = self._size[0] - 1
        options = vt.TerminalSelectionFormatOptions(emit=vt.Format.PLAIN, selection=ctypes.pointer(line))
        options.size = sizeof(options)
        length = c_size_t()
        lib.ghostty_terminal_selection_format_buf(self._terminal, options, None, c_size_t(0), byref(length))
        buffer = ctypes.create_string_buffer(length.value)
        call(lib.ghostty_terminal_selection_format_buf, self._terminal, options, buffer, length, byref(length))
        text = buffer.raw.decode(errors="replace")
        return (text if text.isprintable() else text.translate(BLANK_CONTROLS)).rstrip(" ")

    def wraps(self, row: int) -> bool:
        header, wraps = c_uint64(), c_bool()
        call(lib.ghostty_grid_ref_row, byref(self._locate(row)), byref(header))
        call(lib.ghostty_row_get, header, vt.RowData.WRAP, byref(wraps))
        return wraps.value

    def close(self) -> None:
        self._backlog = None
        self._free()

    def _scrolls_whole(self) -> bool:
        if (
            not self._get(vt.Data.VT_GROUND, c_bool())
            or self._get(vt.Data.ACTIVE_SCREEN, c_int())
            or self._get(vt.Data.MODE, vt.TerminalModeConfig(_SIDE_MARGINS))
        ):
            return False
        self._write(_ASK_MARGINS)
        return self._replies.pop() == b"\x1bP1$r1;%dr\x1b\\" % self._size[1]

    def _catch_up(self) -> None:
        if backlog := self._backlog:
            self._backlog = None
            self._write_carefully(backlog.output())

    def _write(self, data: bytes) -> None:
        slow_lib.ghostty_terminal_vt_write(self._terminal, data, c_size_t(len(data)))

    def _write_carefully(self, data: bytes) -> None:
        """Keep a cluster at the end of the last row from widening: below a scroll region, the library crashes on it."""
        data = self._unfinished + data
        self._unfinished = _UNFINISHED.findall(data[-3:])[0]
        data = data.removesuffix(self._unfinished)
        risky = not data.isascii() and any(start[:1] in data and start in data for start in _WIDENERS)
        for piece in _MAY_WIDEN.split(data) if risky else [data]:
            done = 0
            while (character := _CHARACTER.match(piece, done)) and self._cluster_ends_last_row():
                self._join_clusters(False)
                self._write(character[0])
                self._join_clusters(True)
                done = character.end()
            if rest := piece[done:]:
                self._write(rest)

    def _cluster_ends_last_row(self) -> bool:
        if not self._get(vt.Data.CURSOR_PENDING_WRAP, c_bool()):
            return False
        column, row = self.cursor
        return row == self._size[1] - 1 and is_cluster(_read_cell(self._locate(row), column))

    def _join_clusters(self, on: bool) -> None:
        mode = vt.TerminalModeConfig(GRAPHEME_CLUSTERS, on)
        call(lib.ghostty_terminal_set, self._terminal, vt.Option.MODE, byref(mode))

    def _get(self, key: int, out: Any) -> int:
        call(lib.ghostty_terminal_get, self._terminal, key, byref(out))
        return int(out.value)

    def _locate(self, row: int) -> vt.GridRef:
        """A reference to the row's first cell, good until the next feed or resize."""
        self._catch_up()
        if row >= 0:
            point = vt.Point(tag=vt.PointKind.ACTIVE, y=row)
        else:
            point = vt.Point(tag=vt.PointKind.SCREEN, y=self.history + row)
        place = vt.GridRef(sizeof(vt.GridRef))
        if lib.ghostty_terminal_grid_ref(self._terminal, point, byref(place)):
            raise IndexError(f"no row {row}")
        return place

    def _cells(self, row: int, place: vt.GridRef) -> list[int]:
        if row >= 0:
            self._refresh()
            return self._visible_cells[row]
        # The library hands over whole rows only for the screen; scrollback is read a cell at a time.
        return [_read_cell(place, column) for column in range(self._size[0])]

    def _refresh(self) -> None:
        """Copy the cells of the rows that changed."""
        if not self._stale:
            return
        self._catch_up()
        extent, changed, view = c_int(), c_bool(), vt.CellsView()
        rows = self._row_iterator
        call(lib.ghostty_render_state_update, self._render, self._terminal)
        call(lib.ghostty_render_state_get, self._render, vt.RenderData.DIRTY, byref(extent))
        call(lib.ghostty_render_state_get, self._render, vt.RenderData.ROW_ITERATOR, byref(rows))
        row = 0
        while lib.ghostty_render_state_row_iterator_next(rows):
            call(lib.ghostty_render_state_row_get, rows, vt.RenderRowData.DIRTY, byref(changed))
            if changed or extent.value == vt.RenderDirty.FULL:
                call(lib.ghostty_render_state_row_get, rows, vt.RenderRowData.CELLS_RAW, byref(view))
                self._visible_cells[row] = view.ptr[: view.len]
                self._dirty.add(row)
            row += 1
        call(lib.ghostty_render_state_clean, self._render)
        self._stale = False


def _read_cell(place: vt.GridRef, column: int) -> int:
    place.x, cell = column, c_uint64()
    call(lib.ghostty_grid_ref_cell, byref(place), byref(cell))
    return cell.value


def _free(terminal: c_void_p, render: c_void_p, row_iterator: c_void_p) -> None:
    lib.ghostty_render_state_row_iterator_free(row_iterator)
    lib.ghostty_render_state_free(render)
    lib.ghostty_terminal_free(terminal)
    # The library rejects null handles, so a late call raises and does not touch freed memory.
    terminal.value = render.value = row_iterator.value = None
