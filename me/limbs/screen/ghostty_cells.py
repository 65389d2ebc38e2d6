"""Turns a row of Ghostty's packed cells into runs of styled text."""

from array import array
from ctypes import byref, c_size_t, c_uint32, sizeof
from functools import lru_cache
from itertools import groupby

from me.limbs.screen import libghostty as vt
from me.limbs.screen.interface import Colour, Look, Run, Trait
from me.limbs.screen.libghostty import call, lib
from me.limbs.screen.widths import fit

# The library stores DEL and C1 controls as if they were printable.
BLANK_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
_TRAITS = {
    "bold": Trait.BOLD.value,
    "faint": Trait.DIM.value,
    "italic": Trait.ITALIC.value,
    "underline": Trait.UNDERLINE.value,
    "inverse": Trait.REVERSE.value,
    "strikethrough": Trait.STRIKE.value,
    "invisible": Trait.CONCEAL.value,
}
_CLUSTER = "\0"
"""Stands for a cell of several code points, which the library keeps apart from the row."""


def read_runs(cells: list[int], place: vt.GridRef) -> list[Run]:
    """`place` refers to the row that the cells came from."""
    written = -(-len(array("Q", cells).tobytes().rstrip(b"\0")) // 8)
    cells = cells[: written + 1]  # most of a row is blank
    glyphs = list(map(_glyph, cells))
    if _CLUSTER in glyphs or 2 in map(_columns, cells):
        for column, cell in enumerate(cells):
            if _columns(cell) == 2 and glyphs[column + 1 : column + 2] != [""]:
                glyphs[column] = " "  # Narrowing the alternate screen can cut a wide character in half.
            elif is_cluster(cell):
                glyphs[column] = fit(_cluster(place, column), _columns(cell))
    runs: list[Run] = []
    start = 0
    for paint, group in groupby(map(_paint, cells)):
        end = start + len(list(group))
        if text := "".join(glyphs[start:end]):
            runs.append(Run(text, paint if isinstance(paint, Look) else _style(place, start)))
        start = end
    return runs


def is_cluster(cell: int) -> bool:
    return _glyph(cell) == _CLUSTER


@lru_cache(maxsize=1 << 14)
def _columns(cell: int) -> int:
    width = cell >> vt.WIDTH_SHIFT & vt.WIDTH_MASK
    return 2 if width == vt.CellWidth.WIDE else 0 if width == vt.CellWidth.SPACER_TAIL else 1


@lru_cache(maxsize=1 << 14)
def _glyph(cell: int) -> str:
    kind = cell & vt.KIND_MASK
    if kind == vt.CellKind.CODEPOINT_GRAPHEME:
        return _CLUSTER
    codepoint = cell >> vt.CONTENT_SHIFT & vt.CODEPOINT_MASK if kind == vt.CellKind.CODEPOINT else 0
    return fit(chr(codepoint).translate(BLANK_CONTROLS), _columns(cell))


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
    return "".join(map(chr, codepoints)).translate(BLANK_CONTROLS)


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
