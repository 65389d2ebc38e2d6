"""A theme as Textual takes it, and a stylesheet that reads a colour's name as Rich does and parses nothing twice."""

import re
from typing import Any

from textual.cache import LRUCache
from textual.css.model import RuleSet
from textual.css.stylesheet import Stylesheet
from textual.style import Style
from textual.theme import Theme

from me.themes.catalogue import TERMINALS_OWN
from me.themes.palette import GROUNDS, INKS, Palette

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


def textual_theme(theme: Palette) -> Theme:
    css = {name: _css(getattr(theme, name)) for name in (*INKS, *GROUNDS)}
    cursor = "bold underline" if theme.native else "bold"  # Textual's lists cannot draw in reverse
    variables = {
        "frame": theme.frame,
        "focus-frame": theme.focus_frame,
        "selection": css["selection"],
        "marked": "reverse" if theme.native else "none",
        "ansi-background": css["background"],
        "ansi-foreground": css["text"],
        "border": css["accent"],
        "border-blurred": css["border"],
        "foreground-muted": css["muted"],
        "text-muted": css["muted"],
        "text-disabled": css["muted"],
        "block-cursor-text-style": cursor,
        "block-cursor-blurred-text-style": cursor,
        "block-hover-background": css["surface"],
        **dict.fromkeys(("block-cursor-foreground", "block-cursor-blurred-foreground"), css["text"]),
        **dict.fromkeys(("block-cursor-background", "block-cursor-blurred-background"), css["selection"]),
        "input-selection-background": css["selection"],
        "scrollbar": css["border"],
        **dict.fromkeys(("scrollbar-hover", "scrollbar-active"), css["accent"]),
        **{f"scrollbar-background{state}": css["background"] for state in ("", "-hover", "-active")},
    }
    return Theme(
        name="cockpit",
        primary=css["accent"],
        secondary=css["operator"],
        accent=css["accent"],
        foreground=css["text"],
        background=css["background"],
        surface=css["surface"],
        panel=css["surface"],
        success=css["success"],
        warning=css["warning"],
        error=css["error"],
        dark=theme.dark,
        ansi=theme.native,
        variables=variables,
    )


def _css(colour: str) -> str:
    return colour if colour.startswith("#") else f"ansi_{colour}"
