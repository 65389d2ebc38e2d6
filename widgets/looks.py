"""A terminal's rows in the theme's colours, and the panels' titles and tabs."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from me.limbs.screen.interface import Colour, Look, Run, Trait
from me.themes.palette import Palette, contrast, palette
from me.widgets.arrangement import PANELS, Panel

LEGIBLE = 3.0


def jump_title(panel: Panel, title: Text | None = None) -> Text:
    return Text(f"[{PANELS.index(panel) + 1}] ") + (title or Text(panel))


def tab_line(names: Iterable[str], chosen: int) -> Text:
    """A dialog's pages. Each has its number in its style, as `tab`, for a click."""
    theme, line = palette(), Text()
    for tab, name in enumerate(names):
        style = Style(color=theme.accent, bold=True, reverse=True) if tab == chosen else Style(color=theme.muted)
        line.append(f" {name} ", style + Style.from_meta({"tab": tab}))
    return line


def pointed_at(strip: Strip) -> Strip:
    """A row under a cursor."""
    theme = palette()
    mark = Style(color=theme.text, reverse=True) if theme.native else Style(bgcolor=theme.selection, bold=True)
    return Strip(Segment.apply_style(strip, post_style=mark), strip.cell_length)


def marked(strip: Strip, start: int, end: int, is_current: bool) -> Strip:
    """A match of a search. It shows without colour too."""
    theme = palette()
    mark = Style(color=theme.warning, bgcolor=theme.background, bold=True, reverse=is_current, underline=not is_current)
    match = Strip(Segment.apply_style(strip.crop(start, end), post_style=mark))
    return Strip.join([strip.crop(0, start), match, strip.crop(end)])


def strip_of(runs: list[Run], width: int) -> Strip:
    styles = _styles(palette())
    segments = [Segment(run.text, styles(run.look)) for run in runs]
    return Strip(Segment.adjust_line_length(segments, width, styles(Look())), width)


@lru_cache(maxsize=1)
def _styles(theme: Palette) -> Callable[[Look], Style]:
    return lru_cache(maxsize=4096)(partial(_style, theme))


def _style(theme: Palette, look: Look) -> Style:
    ink, ground = _colour(theme, look.foreground, theme.text), _colour(theme, look.background, theme.background)
    from_the_theme = {ink, ground} <= {theme.text, theme.background, *theme.ansi}
    if look.traits & Trait.CONCEAL:
        ink = ground
    elif from_the_theme and ink != ground and (contrast(ink, ground) or LEGIBLE) < LEGIBLE:
        # A program that writes white on blue cannot know that this theme's blue is a light one.
        ink = max(theme.text, theme.background, key=lambda it: contrast(it, ground) or 0)
    return Style(
        color=ink,
        bgcolor=ground,
        conceal=bool(look.traits & Trait.CONCEAL and theme.native) or None,
        **{trait.name.lower(): True for trait in Trait(look.traits) if trait.name and trait is not Trait.CONCEAL},  # type: ignore[arg-type]
    )


def _colour(theme: Palette, colour: Colour, default: str) -> str:
    if isinstance(colour, tuple):
        return Color.from_rgb(*colour).name
    if colour is None or colour < len(theme.ansi):
        return default if colour is None else theme.ansi[colour]
    return Color.from_ansi(colour).get_truecolor().hex
