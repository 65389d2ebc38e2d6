"""Markdown, diffs and plain text as lines of a given width. Nothing in the text is taken as markup or escape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from textwrap import dedent

from rich.cells import chop_cells
from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from me.text import visible
from me.themes.palette import Palette, palette

FENCE = re.compile(r"( *)(`{3,}(?!.*`)|~{3,}) *(\S*)")
MOST_REDRAWN = 1_000
"""Characters of a growing block that are parsed at each frame. The rest stay plain until the block is whole."""


@dataclass
class Block:
    rows: list[str] = field(default_factory=list)
    fence: re.Match[str] | None = None
    """What opened it, if it is code."""

    @property
    def unindented(self) -> list[str]:
        indent = len(self.fence[1]) if self.fence else 0
        return [row[:indent].lstrip() + row[indent:] for row in self.rows] if indent else self.rows


@lru_cache(maxsize=1)
def _console(colours: Palette) -> Console:
    styles = {f"markdown.h{level}": f"bold {colours.heading}" for level in range(1, 7)} | {
        "markdown.code": colours.code,
        "markdown.block_quote": colours.quote,
        "markdown.hr": colours.border,
        "markdown.item.bullet": colours.accent,
        "markdown.item.number": colours.accent,
        "markdown.link": colours.link,
        "markdown.link_url": f"underline {colours.link}",
        "markdown.table.border": colours.border,
        "markdown.table.header": "bold",
    }
    return Console(theme=Theme(styles), color_system="truecolor", markup=False, emoji=False, highlight=False)


def base_style() -> Style:
    """Of every panel. Textual would work it out anew, from all of a widget's ancestors, at each asking."""
    return Style.parse(f"{palette().text} on {palette().background}")


def lines_of(renderable: RenderableType, width: int) -> list[Strip]:
    console, base = _console(palette()), base_style()
    if isinstance(renderable, Text) and renderable.plain.isprintable() and renderable.cell_len <= width:
        style = base + console.get_style(renderable.style or "none")  # most fit, and wrapping costs even then
        return [Strip(Segment.apply_style(filter(None, renderable.render(console)), style))]
    options = console.options.update(width=max(width, 1), height=None)
    return [Strip(Segment.apply_style(line, base)) for line in console.render_lines(renderable, options, pad=False)]


def diff_text(diff: str) -> Text:
    return Text("\n").join(Text(*line) for line in diff_lines(diff))


def diff_lines(diff: str) -> list[tuple[str, str]]:
    """Each with its style."""
    colours = palette()
    styles = {
        "+": f"{colours.added} on {colours.added_background}",
        "-": f"{colours.removed} on {colours.removed_background}",
        "@": colours.hunk,
    }
    lines = visible(diff).split("\n")
    lines = lines[2:] if lines[0].startswith("--- ") else lines
    return [(line, styles.get(line[:1], colours.muted)) for line in lines]


def markdown(text: str, width: int, *, growing: bool = False) -> list[Strip]:
    """Block by block, so that a reply in the making costs only its last block."""
    lines: list[Strip] = []
    found = list(blocks(visible(text)))
    for block in found:
        lines += [Strip([])] if lines else []
        lines += (_code if block.fence else _words)(block, width, growing and block is found[-1])
    return lines


def blocks(text: str) -> Iterator[Block]:
    block = Block()
    for row in text.split("\n"):
        if block.fence:
            mark = block.fence[2]
            if mark in row and not row.strip().strip(mark[0]):
                yield block
                block = Block()
            else:
                block.rows.append(row)
            continue
        fence = FENCE.match(row)
        if fence or (row[:1].strip() and block.rows and not block.rows[-1].strip()):
            if any(block.rows):
                yield block
            block = Block(fence=fence)
        if not fence:
            block.rows.append(row)
    if any(block.rows):
        yield block


def _code(block: Block, width: int, growing: bool) -> list[Strip]:
    from me.widgets.code import code_lines

    assert block.fence
    return code_lines(block.unindented, block.fence[3], width, growing=growing)


def _words(block: Block, width: int, growing: bool) -> list[Strip]:
    text = dedent("\n".join(block.rows))
    if not growing or len(text) <= MOST_REDRAWN:
        return (_rendered.__wrapped__ if growing else _rendered)(text, width, palette())
    cut = text.rfind("\n", 0, MOST_REDRAWN) + 1
    rest = [line for row in text[cut:].split("\n") for line in _plain(row, width)]
    return _rendered(text[:cut], width, palette()) + rest


def _plain(row: str, width: int) -> list[Strip]:
    style = base_style()
    return [Strip([Segment(part, style)]) for part in chop_cells(row.expandtabs(), max(width, 2))]


@lru_cache(maxsize=512)
def _rendered(text: str, width: int, colours: Palette) -> list[Strip]:
    from me.widgets.rich_markdown import reply

    lines = lines_of(reply(text), width)
    while lines and not lines[0].text.strip():
        del lines[0]
    return lines
