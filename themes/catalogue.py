"""The theme files: those that come with the cockpit, and the operator's own, which go before them."""

import re
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from me.errors import Problem
from me.themes.jsonfile import nearest, read_object, spell_object
from me.themes.palette import DEFAULT, FOLDER, GROUNDS, INKS, Palette

NAME = re.compile(r"\w[\w.-]{0,39}")
HEX = re.compile(r"#[0-9a-fA-F]{6}")
HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
TERMINALS_OWN = ("default", *HUES, *(f"bright_{hue}" for hue in HUES))
FRAMES = ("round", "solid", "double", "heavy", "dashed", "ascii", "hkey", "outer", "blank")
FIELDS = tuple(it.name for it in fields(Palette) if it.name != "name")


class Catalogue:
    def __init__(self, home: Path) -> None:
        self.folder = home / "themes"

    def paths(self) -> dict[str, Path]:
        found = [*FOLDER.glob("*.json"), *self.folder.glob("[!.]*.json")]
        return dict(sorted({path.stem: path for path in found}.items()))

    def load(self, name: str) -> Palette:
        """`Blood Orange` finds blood-orange."""
        paths = self.paths()
        path = paths.get(name) or paths.get(slug(name))
        if path is None:
            raise Problem(f"There is no theme {name!r}.{nearest(slug(name), paths)} `me theme list` shows them.")
        if isinstance(theme := _read(path), Problem):
            raise theme
        return theme

    def load_all(self) -> dict[str, Palette | Problem]:
        return {name: _read(path) for name, path in self.paths().items()}

    def own_path(self, name: str) -> Path:
        if not NAME.fullmatch(slug(name)):
            raise Problem(f"{name!r} cannot name a theme. Use up to 40 letters, digits, dots and dashes.")
        return self.folder / f"{slug(name)}.json"


def slug(name: str) -> str:
    return "-".join(name.lower().split())


@cache
def built_in(name: str) -> Palette:
    return _palette(name, read_object(FOLDER / f"{name}.json"))


def parse(name: str, given: dict[str, Any]) -> Palette:
    """What a file leaves out comes from the built-in theme that it extends."""
    base, bases = given.get("extends", DEFAULT), sorted(path.stem for path in FOLDER.glob("*.json"))
    if base not in bases:
        raise Problem(f"extends must be one of {', '.join(bases)}.")
    values = {field: value for field, value in given.items() if field not in ("extends", "name")}
    for field, value in values.items():
        if field not in FIELDS:
            raise Problem(f"A theme has no {field!r}.{nearest(field, FIELDS)}")
        if wanted := _wanted(field, value):
            raise Problem(f"{field} must be {wanted}.")
    return _palette(name, values_of(built_in(base)) | values)


def values_of(theme: Palette) -> dict[str, Any]:
    return {field: getattr(theme, field) for field in FIELDS}


def spell(theme: Palette) -> str:
    return spell_object(values_of(theme))


def is_colour(value: object) -> bool:
    return isinstance(value, str) and bool(HEX.fullmatch(value) or value in TERMINALS_OWN)


def _read(path: Path) -> Palette | Problem:
    try:
        return built_in(path.stem) if path.parent == FOLDER else parse(path.stem, read_object(path))
    except Problem as problem:
        return Problem(f"{path}: {problem}")


def _palette(name: str, values: dict[str, Any]) -> Palette:
    frozen: dict[str, Any] = {field: tuple(it) if isinstance(it, list) else it for field, it in values.items()}
    return Palette(name, **frozen)


def _wanted(field: str, value: object) -> str | None:
    """What the value should be, if it is not."""
    several = value if isinstance(value, list | tuple) else None
    if field in (*INKS, *GROUNDS):
        fits, wanted = is_colour(value), "a colour such as #ff8800, or one of the terminal's, such as bright_red"
    elif field == "ansi":
        fits, wanted = several is not None and len(several) == 16 and all(map(is_colour, several)), "16 colours"
    elif field in ("frame", "focus_frame"):
        fits, wanted = value in FRAMES, f"one of {', '.join(FRAMES)}"
    elif field == "rule":
        fits, wanted = _is_glyphs(value, 1, 1), "one narrow character"
    elif field == "bars":
        fits, wanted = _is_glyphs(value, 2, 16), "2 to 16 narrow characters"
    elif field == "texture":
        fits = several is not None and all(_is_glyphs(row, 0, 200) for row in several)
        wanted = "a list of rows, each of up to 200 narrow characters"
    else:
        fits, wanted = isinstance(value, str) and value.isprintable() and len(value) <= 200, "one line of text"
    return None if fits else wanted


def _is_glyphs(value: object, least: int, most: int) -> bool:
    return (
        isinstance(value, str)
        and least <= len(value) <= most
        and value.isprintable()
        and all(cell_len(glyph) == 1 for glyph in value)
    )
