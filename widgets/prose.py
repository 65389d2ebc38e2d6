"""Markdown, diffs and plain text as lines of a given width. Nothing in the text is taken as markup or escape."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from me.text import visible
from me.themes.palette import palette

if TYPE_CHECKING:
    from collections.abc import Iterator

FENCE = re.compile(r"\s*(`{3,}|~{3,})")


@cache
def _console() -> Console:
    colours = palette()
    styles = {f"markdown.h{level}": f"bold {colours.accent}" for level in range(1, 7)} | {
        "markdown.code": colours.warning,
        "markdown.block_quote": colours.muted,
        "markdown.hr": colours.border,
        "markdown.item.bullet": colours.accent,
        "markdown.item.number": colours.accent,
        "markdown.link": colours.accent,
        "markdown.link_url": f"underline {colours.accent}",
        "markdown.table.border": colours.border,
        "markdown.table.header": "bold",
    }
    return Console(theme=Theme(styles), color_system="truecolor", markup=False, emoji=False, highlight=False)


def lines_of(renderable: RenderableType, width: int) -> list[Strip]:
    base = Style(color=palette().text, bgcolor=palette().background)
    options = _console().options.update(width=max(width, 1), height=None)
    return [Strip(line).apply_style(base) for line in _console().render_lines(renderable, options, pad=False)]


def diff_text(diff: str) -> Text:
    colours = {"+": palette().success, "-": palette().error, "@": palette().accent}
    lines = visible(diff).split("\n")
    lines = lines[2:] if lines[0].startswith("--- ") else lines
    return Text("\n").join(Text(line, colours.get(line[:1], palette().muted)) for line in lines)


def markdown(text: str, width: int) -> list[Strip]:
    """Block by block, so that a reply in the making costs only its last block."""
    lines: list[Strip] = []
    for block, open_fence in _blocks(visible(text)):
        if lines:
            lines.append(Strip([]))
        if open_fence:  # highlighting it again for every token is what makes a long code block lag
            lines += [strip for line in block.split("\n")[1:] for strip in _code_line(line, width)]
        else:
            lines += _block(block, width)
    return lines


def _blocks(text: str) -> "Iterator[tuple[str, bool]]":
    block: list[str] = []
    fence = ""
    for line in text.split("\n"):
        opening = FENCE.match(line)
        starts_afresh = line[:1].strip() and (opening or (block and not block[-1].strip()))
        if not fence and starts_afresh and any(block):
            yield "\n".join(block), False
            block = []
        block.append(line)
        if opening and not fence:
            fence = opening[1]
        elif fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence = ""
    if any(block):
        yield "\n".join(block), bool(fence) and bool(FENCE.match(block[0]))


@lru_cache(maxsize=4096)
def _code_line(line: str, width: int) -> list[Strip]:
    return lines_of(Text(line), width)


@lru_cache(maxsize=1024)
def _block(text: str, width: int) -> list[Strip]:
    from me.widgets.rich_markdown import Reply

    lines = lines_of(Reply(text), width)
    while lines and not lines[0].text.strip():
        del lines[0]
    return lines
