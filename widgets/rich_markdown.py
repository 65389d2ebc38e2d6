"""Rich's Markdown, fitted to a conversation. It is slow to import, so it loads after the first paint."""

import re
from copy import copy
from functools import cache

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.segment import Segment

from me.widgets.code import code_lines


class LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class TightCode(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in code_lines(str(self.text).rstrip().split("\n"), self.lexer_name, options.max_width):
            yield from (*line, Segment.line())


@cache
def _parser() -> MarkdownIt:
    """Rich drops HTML without a word, and with it any `<placeholder>`. Here it stays text."""
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class Reply(Markdown):
    elements = Markdown.elements | {"heading_open": LeftHeading, "fence": TightCode, "code_block": TightCode}


_EMPTY = Reply("", hyperlinks=False)


def reply(text: str) -> Reply:
    """A copy, since each new Markdown builds a parser that takes longer than the parsing."""
    parsed = copy(_EMPTY)
    parsed.parsed = _parser().parse(text)
    return parsed


def unmarked(line: str) -> str:
    """The words of a line of Markdown, for a row of a list. Underscores stay, as they are mostly part of a name."""
    (inline,) = _parser().parseInline(re.sub(r"^#+ ", "", line))
    return "".join(it.content or it.markup * it.markup.startswith("_") for it in inline.children or ())
