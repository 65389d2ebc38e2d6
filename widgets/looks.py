"""A terminal's rows in the theme's colours."""

from functools import lru_cache

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from me.limbs.screen.interface import Colour, Look, Run, Trait
from me.themes.palette import palette


def strip_of(runs: list[Run], width: int) -> Strip:
    return Strip([Segment(run.text, _style(run.look)) for run in runs]).adjust_cell_length(width, _style(Look()))


@lru_cache(maxsize=4096)
def _style(look: Look) -> Style:
    background = _colour(look.background, palette().background)
    return Style(
        color=background if look.traits & Trait.CONCEAL else _colour(look.foreground, palette().text),
        bgcolor=background,
        **{trait.name.lower(): True for trait in Trait(look.traits) if trait.name and trait is not Trait.CONCEAL},  # type: ignore[arg-type]
    )


def _colour(colour: Colour, default: str) -> Color:
    if isinstance(colour, tuple):
        return Color.from_rgb(*colour)
    if colour is None or colour < len(palette().ansi):
        return Color.parse(default if colour is None else palette().ansi[colour])
    return Color.from_triplet(Color.from_ansi(colour).get_truecolor())
