"""A theme file's colours, as Rich styles for what we draw and as a Textual theme for the stylesheet."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from textual.theme import Theme

FOLDER = Path(__file__).parent
STYLESHEET = FOLDER / "cockpit.tcss"


@dataclass(frozen=True)
class Palette:
    name: str
    background: str
    surface: str
    border: str
    text: str
    muted: str
    accent: str
    operator: str
    success: str
    warning: str
    error: str
    ansi: list[str]

    def textual_theme(self) -> Theme:
        return Theme(
            name=self.name,
            primary=self.accent,
            secondary=self.operator,
            accent=self.accent,
            foreground=self.text,
            background=self.background,
            surface=self.surface,
            panel=self.surface,
            success=self.success,
            warning=self.warning,
            error=self.error,
            variables={"border-blurred": self.border, "foreground-muted": self.muted},
        )


@cache
def palette() -> Palette:
    return Palette(**json.loads((FOLDER / "deep-space.json").read_bytes()))
