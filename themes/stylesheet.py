"""Textual's stylesheet, reading a colour's name as Rich does."""

import re

from textual.css.stylesheet import Stylesheet
from textual.style import Style

from me.themes.catalogue import TERMINALS_OWN

NAMED = re.compile(rf"(?<!\S)({'|'.join(TERMINALS_OWN)})(?!\S)")


class TerminalAware(Stylesheet):
    """Textual parses the base style of a Rich `Text` itself, and to it `cyan` is #00ffff, not the terminal's."""

    def parse_style(self, style_text: str | Style) -> Style:
        return super().parse_style(NAMED.sub(r"ansi_\1", style_text) if isinstance(style_text, str) else style_text)
