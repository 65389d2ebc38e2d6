"""The fast engine: Ghostty's terminal core."""

import ctypes
import weakref
from ctypes import byref, c_bool, c_int, c_size_t, c_uint16, c_uint32, c_uint64, c_void_p, sizeof
from functools import lru_cache
from itertools import groupby
from typing import Any

from me.limbs.screen import libghostty as vt
from me.limbs.screen.interface import SCROLLBACK_LINES, Colour, Look, Modes, Run, Trait
from me.limbs.screen.libghostty import call, lib, slow_lib
from me.limbs.screen.protocol import GRAPHEME_CLUSTERS, INPUT_MODES, summarise_modes, vetted
from me.limbs.screen.widths import fit

# The line limit should bind first; this one caps very wide or very colourful history.
_SCROLLBACK_BYTES = 64 << 20
_CELL_PIXELS = (8, 16)
# The library stores DEL and C1 controls as if they were printable.
_BLANK_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
_TRAITS = {
    "bold": Trait.BOLD.value,
    "faint": Trait.DIM.value,
    "italic": Trait.ITALIC.value,
    "underline": Trait.UNDERLINE.value,
    "inverse": Trait.REVERSE.value,
    "strikethrough": Trait.STRIKE.value,
    "invisible": Trait.CONCEAL.value,
}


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
        return self._get(vt.Data.CURSOR_X, c_uint16()), self._get(vt.Data.CURSOR_Y, c_uint16())

    @property
    def modes(self) -> Modes:
        on = {mode for mode in INPUT_MODES if self._get(vt.Data.MODE, vt.TerminalModeConfig(mode))}
        return summarise_modes(on, alternate_screen=bool(self._get(vt.Data.ACTIVE_SCREEN, c_int())))

    @property
    def history(self) -> int:
        return self._get(vt.Data.SCROLLBACK_ROWS, c_size_t())

    def feed(self, data: bytes) -> bytes:
        self._stale = True
        slow_lib.ghostty_terminal_vt_write(self._terminal, data, c_size_t(len(data)))
        if self._get(vt.Data.COLS, c_uint16()) != self._size[0]:
            self.resize(*self._size)  # The program switched to 80 or 132 columns, but the pane did not.
        answer = b"".join(map(vetted, self._replies))
        self._replies.clear()
        return answer

    def resize(self, columns: int, rows: int) -> None:
        call(slow_lib.ghostty_terminal_resize, self._terminal, columns, rows, *_CELL_PIXELS)
        self._size = (columns, rows)
        self._stale = True

    def take_dirty(self) -> set[int]:
        self._refresh()
        dirty, self._dirty = self._dirty, set()
        return {row for row in dirty if row < self._size[1]}

    def runs(self, row: int) -> list[Run]:
        place = self._locate(row)
        cells = self._cells(row, place)
        glyphs = list(map(_glyph, cells))
        if _CLUSTER in glyphs:
            for column, glyph in enumerate(glyphs):
                if glyph == _CLUSTER:
                    glyphs[column] = fit(_cluster(place, column), _columns(cells[column]))
        runs: list[Run] = []
        start = 0
        for paint, group in groupby(map(_paint, cells)):
            end = start + len(list(group))
            look = paint if isinstance(paint, Look) else _style(place, start)
            if text := "".join(glyphs[start:end]):
                runs.append(Run(text, look))
            start = end
        return runs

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
        return (text if text.isprintable() else text.translate(_BLANK_CONTROLS)).rstrip(" ")

    def wraps(self, row: int) -> bool:
        header, wraps = c_uint64(), c_bool()
        call(lib.ghostty_grid_ref_row, byref(self._locate(row)), byref(header))
        call(lib.ghostty_row_get, header, vt.RowData.WRAP, byref(wraps))
        return wraps.value

    def close(self) -> None:
        self._free()

    def _get(self, key: int, out: Any) -> int:
        call(lib.ghostty_terminal_get, self._terminal, key, byref(out))
        return int(out.value)

    def _locate(self, row: int) -> vt.GridRef:
        """A reference to the row's first cell, good until the next feed or resize."""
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
        cells, cell = [], c_uint64()
        for place.x in range(self._size[0]):
            call(lib.ghostty_grid_ref_cell, byref(place), byref(cell))
            cells.append(cell.value)
        return cells

    def _refresh(self) -> None:
        """Copy the cells of the rows that changed."""
        if not self._stale:
            return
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


def _free(terminal: c_void_p, render: c_void_p, row_iterator: c_void_p) -> None:
    lib.ghostty_render_state_row_iterator_free(row_iterator)
    lib.ghostty_render_state_free(render)
    lib.ghostty_terminal_free(terminal)
    # The library rejects null handles, so a late call raises and does not touch freed memory.
    terminal.value = render.value = row_iterator.value = None


_CLUSTER = "\0"
"""Stands for a cell of several code points, which the library keeps apart from the row."""


def _columns(cell: int) -> int:
    width = cell >> vt.WIDTH_SHIFT & vt.WIDTH_MASK
    return 2 if width == vt.CellWidth.WIDE else 0 if width == vt.CellWidth.SPACER_TAIL else 1


@lru_cache(maxsize=1 << 14)
def _glyph(cell: int) -> str:
    kind = cell & vt.KIND_MASK
    if kind == vt.CellKind.CODEPOINT_GRAPHEME:
        return _CLUSTER
    codepoint = cell >> vt.CONTENT_SHIFT & vt.CODEPOINT_MASK if kind == vt.CellKind.CODEPOINT else 0
    return fit(chr(codepoint).translate(_BLANK_CONTROLS), _columns(cell))


@lru_cache(maxsize=1 << 14)
def _paint(cell: int) -> Look | int:
    """The cell's look where its bits tell it, or else the number of its style, which holds within a row."""
    kind = cell & vt.KIND_MASK
    if kind == vt.CellKind.BG_COLOR_PALETTE:
        return Look(background=cell >> vt.CONTENT_SHIFT & 0xFF)
    if kind == vt.CellKind.BG_COLOR_RGB:
        return Look(background=_rgb(cell >> vt.CONTENT_SHIFT))
    if cell >> vt.WIDTH_SHIFT & vt.WIDTH_MASK == vt.CellWidth.SPACER_HEAD:
        return Look()  # The gap that a wide character left when it wrapped.
    return cell >> vt.STYLE_SHIFT & vt.STYLE_MASK or Look()


def _cluster(place: vt.GridRef, column: int) -> str:
    place.x = column
    length = c_size_t()
    lib.ghostty_grid_ref_graphemes(byref(place), None, c_size_t(0), byref(length))
    codepoints = (c_uint32 * length.value)()
    call(lib.ghostty_grid_ref_graphemes, byref(place), codepoints, length, byref(length))
    return "".join(map(chr, codepoints)).translate(_BLANK_CONTROLS)


def _style(place: vt.GridRef, column: int) -> Look:
    place.x = column
    style = vt.Style(sizeof(vt.Style))
    call(lib.ghostty_grid_ref_style, byref(place), byref(style))
    return _look(bytes(style))


@lru_cache(maxsize=4096)
def _look(packed_style: bytes) -> Look:
    style = vt.Style.from_buffer_copy(packed_style)
    traits = sum(trait for name, trait in _TRAITS.items() if getattr(style, name))
    return Look(_colour(style.fg_color), _colour(style.bg_color), traits)


def _colour(colour: vt.StyleColor) -> Colour:
    if colour.tag == vt.ColourKind.PALETTE:
        return int(colour.value & 0xFF)
    return _rgb(colour.value) if colour.tag == vt.ColourKind.RGB else None


def _rgb(packed: int) -> tuple[int, int, int]:
    return packed & 0xFF, packed >> 8 & 0xFF, packed >> 16 & 0xFF
