"""Picks the terminal emulator. Each engine is imported on first use."""

from typing import Literal

from me.errors import Problem
from me.limbs.screen.interface import Screen


def open_screen(columns: int, rows: int, engine: Literal["auto", "ghostty", "pyte"] = "auto") -> Screen:
    """A blank screen. "auto" is Ghostty where it loads, and pyte elsewhere."""
    if engine != "pyte":
        try:
            from me.limbs.screen.ghostty_engine import GhosttyScreen
        except (ImportError, OSError) as error:
            if engine == "ghostty":
                raise Problem(
                    f'The "ghostty" terminal engine cannot load: {error}. '
                    'Install pyghostty 0.1.3, or choose the "auto" or "pyte" engine.'
                ) from error
        else:
            return GhosttyScreen(columns, rows)
    from me.limbs.screen.pyte_engine import PyteScreen

    return PyteScreen(columns, rows)
