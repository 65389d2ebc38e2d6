"""The part of libghostty-vt that we call. Importing this raises ImportError or OSError where it cannot load.

We take only the native library from pyghostty. Its Python layer parses 80 KB of C declarations on import, and gives
up the GIL on every call, so that a repaint would queue behind other threads hundreds of times.
"""

import ctypes
import json
import sys
from ctypes import Structure, c_bool, c_char_p, c_int, c_size_t, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# A cell is 64 packed bits: what it holds, a code point or a colour, the number of its style, and its width.
CONTENT_SHIFT, STYLE_SHIFT, WIDTH_SHIFT = 2, 26, 42
KIND_MASK, CODEPOINT_MASK, STYLE_MASK, WIDTH_MASK = 0b11, (1 << 21) - 1, 0xFFFF, 0b11


class Point(Structure):
    _fields_ = [("tag", c_int), ("_gap", c_int), ("x", c_uint16), ("y", c_uint32), ("_rest", c_uint64)]


class GridRef(Structure):
    _fields_ = [("size", c_size_t), ("node", c_void_p), ("x", c_uint16), ("y", c_uint16)]


class CellsView(Structure):
    _fields_ = [("ptr", ctypes.POINTER(c_uint64)), ("len", c_size_t)]


class TerminalModeConfig(Structure):
    _fields_ = [("mode", c_uint16), ("value", c_bool)]


class StyleColor(Structure):
    _fields_ = [("tag", c_int), ("value", c_uint64)]


class Style(Structure):
    _fields_ = [
        ("size", c_size_t),
        *((name, StyleColor) for name in ("fg_color", "bg_color", "underline_color")),
        *((name, c_bool) for name in ("bold", "italic", "faint", "blink", "inverse", "invisible", "strikethrough")),
        ("overline", c_bool),
        ("underline", c_int),
    ]


class Selection(Structure):
    _fields_ = [("size", c_size_t), ("start", GridRef), ("end", GridRef), ("rectangle", c_bool)]


class TerminalSelectionFormatOptions(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("emit", c_int),
        ("unwrap", c_bool),
        ("trim", c_bool),
        ("selection", ctypes.POINTER(Selection)),
    ]


ReplyCallback = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, ctypes.POINTER(c_uint8), c_size_t)


def _library_path() -> str:
    package = find_spec("pyghostty")
    if package is None or package.origin is None:
        raise ImportError("pyghostty is not installed")
    suffix = "dylib" if sys.platform == "darwin" else "so"
    return str(Path(package.origin).with_name("_lib") / f"libghostty-vt.{suffix}")


def _check_layout() -> None:
    """Refuse a library whose memory we would misread."""
    ours, theirs = [], []
    for struct in (
        GridRef,
        CellsView,
        TerminalModeConfig,
        StyleColor,
        Style,
        Selection,
        TerminalSelectionFormatOptions,
    ):
        described = _types[f"Ghostty{struct.__name__}"]
        ours.append((ctypes.sizeof(struct), {field[0]: getattr(struct, field[0]).offset for field in struct._fields_}))
        theirs.append((described["size"], {name: field["offset"] for name, field in described["fields"].items()}))
    bits = _types["GhosttyCell"]["bits"]
    cell = [(bits[name]["lsb"], bits[name]["width"]) for name in ("content_tag", "content", "style_id", "wide")]
    if (
        ours != theirs
        or cell != [(0, 2), (CONTENT_SHIFT, 24), (STYLE_SHIFT, 16), (WIDTH_SHIFT, 2)]
        or _types["GhosttyPoint"]["size"] != ctypes.sizeof(Point)
    ):
        raise ImportError("this libghostty-vt lays out its cells differently from the one in pyghostty 0.1.3")


def _enum(name: str) -> SimpleNamespace:
    return SimpleNamespace(**_types[f"Ghostty{name}"]["values"])


def call(function: Any, *arguments: object) -> None:
    """Call a function that returns a status."""
    if status := function(*arguments):
        raise RuntimeError(f"{function.__name__} failed with status {status}")


lib = ctypes.PyDLL(_library_path())
"""Keeps the GIL: for quick calls."""
slow_lib = ctypes.CDLL(_library_path())
"""Gives up the GIL: for parsing and reflow."""

lib.ghostty_type_json.restype = c_char_p
lib.ghostty_render_state_row_iterator_next.restype = c_bool
_types = json.loads(lib.ghostty_type_json())["types"]
_check_layout()

CellKind = _enum("CellContentTag")
CellWidth = _enum("CellWide")
ColourKind = _enum("StyleColorTag")
Data = _enum("TerminalData")
Format = _enum("FormatterFormat")
Option = _enum("TerminalOption")
PointKind = _enum("PointTag")
RenderData = _enum("RenderStateData")
RenderDirty = _enum("RenderStateDirty")
RenderRowData = _enum("RenderStateRowData")
RowData = _enum("RowData")
