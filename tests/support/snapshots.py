"""What the cockpit shows, text and styles, compared with a file. `UPDATE_SNAPSHOTS=1 pytest …` writes the files.

    await matches_snapshot(seat, "help")                               # the open dialog's box, or else the screen
    await matches_snapshot(seat, "gauges", seat.app.sidebar, masks=[r"\\d+ ms"])   # one widget

A file has the text, then the same grid with a letter for each cell's style, then what the letters mean.
"""

import asyncio
import difflib
import os
import re
import string
from contextlib import suppress
from pathlib import Path

from rich.cells import cell_len

FOLDER = Path(__file__).parents[1] / "snapshots"
UPDATING = bool(os.environ.get("UPDATE_SNAPSHOTS"))
CLOCK = r"\b\d\d:\d\d(:\d\d)?\b"
LETTERS = string.ascii_letters + string.digits + "".join(map(chr, range(0xC0, 0x250)))
TRAITS = ("bold", "dim", "italic", "underline", "reverse", "strike")


async def matches_snapshot(seat, name, widget=None, masks=()):
    """What matches a pattern in `masks`, and any time of day, is blotted out cell for cell."""
    path = FOLDER / f"{name}.txt"

    def now():
        return picture(seat, widget, (CLOCK, *masks))

    if UPDATING:
        before = None
        while before != (before := now()):
            await asyncio.sleep(0.3)
        FOLDER.mkdir(exist_ok=True)
        path.write_text(before, encoding="utf-8")
    assert path.exists(), f"There is no {path}. UPDATE_SNAPSHOTS=1 writes it."
    kept = path.read_text(encoding="utf-8")
    with suppress(AssertionError):
        await seat.wait_for(lambda: now() == kept)
        return
    difference = "\n".join(difflib.unified_diff(kept.split("\n"), now().split("\n"), "kept", "shown", lineterm=""))
    raise AssertionError(f"{name} has changed. If that is meant, run with UPDATE_SNAPSHOTS=1.\n{difference}")


def picture(seat, widget, masks):
    screen = seat.app.screen
    boxes = screen.query(".panel") if screen.is_modal else []
    x, y, width, height = (widget or next(iter(boxes), screen)).region
    texts, grid, letters = [], [], {}
    for whole in seat.strips[y : y + height]:
        strip = whole.crop(x, x + width)
        text = strip.text
        for mask in masks:
            text = re.sub(mask, lambda it: "▒" * cell_len(it[0]), text)
        texts.append(text.rstrip())
        cells = [_spell(it.style, glyph) for it in strip for glyph in it.text for _ in range(cell_len(glyph))]
        grid.append("".join(letters.setdefault(cell, LETTERS[len(letters)]) for cell in cells))
    return "\n".join([*texts, "", *grid, "", *(f"{letter}  {style}" for style, letter in letters.items()), ""])


def _spell(style, glyph):
    """A blank shows only its background, so the rest of its style is left out."""
    if style is None:
        return "plain"
    ground = f"on {style.bgcolor.name if style.bgcolor else 'default'}"
    if glyph == " " and not (style.reverse or style.underline):
        return ground
    return " ".join(
        [*(it for it in TRAITS if getattr(style, it)), style.color.name if style.color else "default", ground]
    )
