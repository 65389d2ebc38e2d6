"""Code as highlighted lines. It is lexed a stretch at a time, so a block in the making costs only its newest line."""

from collections.abc import Iterator
from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.token import Token, _TokenType, is_token_subtype
from pygments.util import ClassNotFound
from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from me.themes.palette import Palette, palette

SHORTEST_STRETCH, LONGEST_STRETCH = 40, 150
LONGEST_LEXED_LINE = 1_000
"""Some lexers take quadratic time over minified code."""
INKS = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Tag: "keyword",
    Token.String: "string",
    Token.Number: "number",
    Token.Name.Function: "function",
    Token.Name.Class: "function",
    Token.Name.Builtin: "function",
    Token.Name.Decorator: "function",
    Token.Generic.Inserted: "added",
    Token.Generic.Deleted: "removed",
    Token.Generic.Subheading: "hunk",
}


def code_lines(rows: list[str], language: str, width: int, *, growing: bool = False) -> list[Strip]:
    *settled, last = _stretches(rows)
    pieces = ["\n".join(stretch) for stretch in settled] + (last if growing else ["\n".join(last)])
    return [line for piece in pieces for line in _highlighted(piece, language, max(width, 2), palette())]


def _stretches(rows: list[str]) -> Iterator[list[str]]:
    """Cut where a lexer most likely starts afresh: at an unindented line after an empty one."""
    start = 0
    for n, row in enumerate(rows):
        if n - start >= LONGEST_STRETCH or (n - start >= SHORTEST_STRETCH and row[:1].strip() and not rows[n - 1]):
            yield rows[start:n]
            start = n
    yield rows[start:]


@lru_cache(maxsize=512)
def _highlighted(code: str, language: str, width: int, colours: Palette) -> list[Strip]:
    lexer = _lexer(language if max(map(len, code.split("\n"))) <= LONGEST_LEXED_LINE else "text")
    segments = (Segment(text, _style(kind, colours)) for kind, text in lexer.get_tokens(code.expandtabs(4) + "\n"))
    ground, lines = _style(Token.Text, colours), []
    for row in Segment.split_lines(segments):
        whole = Strip(row).simplify()
        parts = whole.divide(list(_cuts(whole.text, width))) if whole.cell_length > width else [whole]
        lines += [part.extend_cell_length(width, ground) for part in parts]
    return lines


def _cuts(text: str, width: int) -> Iterator[int]:
    """The cell at which each line ends: after a blank, unless that would leave the line half empty."""
    start = cells = 0
    while start < len(text):
        part = next(filter(None, chop_cells(text[start : start + width], width)))
        if start + len(part) < len(text) and (blank := part.rfind(" ")) > len(part) // 2:
            part = part[: blank + 1]
        start, cells = start + len(part), cells + cell_len(part)
        yield cells


@lru_cache(maxsize=32)
def _lexer(language: str) -> Lexer:
    try:
        lexer: Lexer = get_lexer_by_name(language or "text", stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return lexer


@lru_cache(maxsize=256)
def _style(kind: _TokenType, colours: Palette) -> Style:
    ink = next((name for family, name in INKS.items() if is_token_subtype(kind, family)), "text")
    return Style(color=getattr(colours, ink), bgcolor=colours.surface)
