"""A theme's colours and character, and the theme in force. `me theme` reads it, so it imports no Textual."""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent
STYLESHEET = FOLDER / "cockpit.tcss"
DEFAULT = "deep-space"
READABLE = 4.5
"""The least contrast of text, by WCAG's level AA."""
INKS = (
    *("text", "muted", "accent", "operator", "success", "warning", "error"),
    *("added", "removed", "hunk", "gauge", "gauge_calm", "gauge_warm", "gauge_hot"),
    *("heading", "link", "code", "quote", "keyword", "string", "number", "comment", "function"),
)
"""The colours that text is written in."""
GROUNDS = ("background", "surface", "selection", "border", "added_background", "removed_background")


@dataclass(frozen=True)
class Palette:
    """Each colour is one that Rich knows: `#rrggbb`, or the name of one of the terminal's own.

    It is hashable, so a cache of drawn lines can have it in its key."""

    name: str
    description: str
    background: str
    surface: str
    """Behind the header, the footer, inputs and code blocks."""
    selection: str
    border: str
    text: str
    muted: str
    accent: str
    operator: str
    success: str
    warning: str
    error: str
    # Diffs
    added: str
    added_background: str
    removed: str
    removed_background: str
    hunk: str
    # Gauges
    gauge: str
    gauge_calm: str
    gauge_warm: str
    gauge_hot: str
    # Markdown
    heading: str
    link: str
    code: str
    quote: str
    # Code blocks
    keyword: str
    string: str
    number: str
    comment: str
    function: str
    # Panes
    ansi: tuple[str, ...]
    # Character
    frame: str
    focus_frame: str
    rule: str
    """Fills the line of a heading."""
    bars: str
    """A gauge's glyphs, from low to high."""
    texture: tuple[str, ...]
    """A tile for room that is not used."""

    @property
    def native(self) -> bool:
        """Whether it leaves the background to the terminal."""
        return not self.background.startswith("#")

    @property
    def dark(self) -> bool:
        return self.native or _luminance(self.background) < 0.2

    def textured(self, row: int, width: int) -> str:
        tile = self.texture[row % len(self.texture)] if self.texture else ""
        return ((tile or " ") * width)[:width]

    def faint_inks(self) -> list[tuple[str, str, float]]:
        """Each ink, ground and contrast that falls short. The terminal's own colours cannot be judged."""
        pairs = [(ink, ground) for ink in INKS for ground in ("background", "surface")]
        pairs += [(ink, "selection") for ink in ("text", "muted", "accent", "operator")]
        pairs += [(ink, f"{side}_background") for side in ("added", "removed") for ink in (side, "text")]
        measured = [(ink, ground, contrast(getattr(self, ink), getattr(self, ground))) for ink, ground in pairs]
        return [(ink, ground, ratio) for ink, ground, ratio in measured if ratio and ratio < READABLE]


def contrast(one: str, other: str) -> float | None:
    """WCAG's ratio, from 1 to 21. None if only the terminal knows one of the colours."""
    if not (one.startswith("#") and other.startswith("#")):
        return None
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: str) -> float:
    channels = (byte / 255 for byte in bytes.fromhex(colour[1:]))
    red, green, blue = (it / 12.92 if it <= 0.04045 else ((it + 0.055) / 1.055) ** 2.4 for it in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


_in_force: Palette | None = None


def palette() -> Palette:
    """The theme in force. Call it when you draw: it can change at any time."""
    if _in_force is None:
        from me.themes.catalogue import built_in

        return built_in(DEFAULT)
    return _in_force


def put_in_force(theme: Palette) -> None:
    global _in_force
    _in_force = theme
