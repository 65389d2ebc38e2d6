"""Textual's stylesheet, reading a colour's name as Rich does, and parsing nothing twice."""

import re
from typing import Any

from textual.cache import LRUCache
from textual.css.model import RuleSet
from textual.css.stylesheet import Stylesheet
from textual.style import Style

from me.themes.catalogue import TERMINALS_OWN

NAMED = re.compile(rf"(?<!\S)({'|'.join(TERMINALS_OWN)})(?!\S)")
VARIABLE = re.compile(r"\$([\w-]+)")
_parsed: LRUCache[object, list[RuleSet]] = LRUCache(200)


class TerminalAware(Stylesheet):
    """Textual parses the base style of a Rich `Text` itself, and to it `cyan` is #00ffff, not the terminal's."""

    def parse_style(self, style_text: str | Style) -> Style:
        return super().parse_style(NAMED.sub(r"ansi_\1", style_text) if isinstance(style_text, str) else style_text)

    def reparse(self) -> None:
        """Textual's parses in a stylesheet of its own, which would know nothing of what we have parsed."""
        self.parse()

    def _parse_rules(self, css: str, *arguments: Any, **keywords: Any) -> list[RuleSet]:
        key = css, arguments, *keywords.items(), *map(self._variables.get, VARIABLE.findall(css))
        if (rules := _parsed.get(key)) is None:
            rules = _parsed[key] = super()._parse_rules(css, *arguments, **keywords)
        return rules
