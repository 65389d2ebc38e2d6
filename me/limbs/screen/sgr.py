"""Select Graphic Rendition: the sequence that sets colours and traits."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from me.limbs.screen.interface import Colour, Look, Trait

_SETS = {
    1: Trait.BOLD,
    2: Trait.DIM,
    3: Trait.ITALIC,
    4: Trait.UNDERLINE,
    7: Trait.REVERSE,
    8: Trait.CONCEAL,
    9: Trait.STRIKE,
    21: Trait.UNDERLINE,
}
_CLEARS = {
    22: Trait.BOLD | Trait.DIM,
    23: Trait.ITALIC,
    24: Trait.UNDERLINE,
    27: Trait.REVERSE,
    28: Trait.CONCEAL,
    29: Trait.STRIKE,
}
_FOREGROUNDS: dict[int, Colour] = {39: None, **{30 + n: n for n in range(8)}, **{90 + n: 8 + n for n in range(8)}}
_BACKGROUNDS = {code + 10: colour for code, colour in _FOREGROUNDS.items()}
_ANY_FOREGROUND, _ANY_BACKGROUND, _ANY_UNDERLINE_COLOUR = 38, 48, 58
_PALETTE, _RGB = 5, 2


@lru_cache(maxsize=4096)
def restyle(look: Look, parameters: str) -> Look:
    """Apply parameters such as "1;38;5;208" or "4:3;38:2::255:0:0"."""
    foreground, background, traits = look
    groups = ([int(number or 0) for number in group.split(":")] for group in parameters.split(";"))
    for code, *details in groups:
        if code in (_ANY_FOREGROUND, _ANY_BACKGROUND, _ANY_UNDERLINE_COLOUR):
            if len(details) > 4 and details[0] == _RGB:
                del details[1]  # The colour space.
            colour = _read_colour(iter(details) if details else (group[0] for group in groups))
            if colour is not None and code == _ANY_FOREGROUND:
                foreground = colour
            elif colour is not None and code == _ANY_BACKGROUND:
                background = colour
        elif code == 0:
            foreground, background, traits = Look()
        elif code == 4 and details == [0]:
            traits &= ~Trait.UNDERLINE.value
        elif code in _SETS:
            traits |= _SETS[code].value
        elif code in _CLEARS:
            traits &= ~_CLEARS[code].value
        else:
            foreground = _FOREGROUNDS.get(code, foreground)
            background = _BACKGROUNDS.get(code, background)
    return Look(foreground, background, traits)


def _read_colour(numbers: Iterator[int]) -> Colour:
    kind = next(numbers, None)
    values = [number & 0xFF for number in islice(numbers, 3 if kind == _RGB else 1 if kind == _PALETTE else 0)]
    if kind == _RGB and len(values) == 3:
        return values[0], values[1], values[2]
    return values[0] if kind == _PALETTE and values else None
