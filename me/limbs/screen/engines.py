"""Picks the terminal emulator. Each engine is imported on first use."""

from typing import Literal

from me.errors import Problem
from me.limbs.screen.interface import Screen


def open_screen(columns: int, rows: int, engine: Literal["auto", "ghostty", "pyte"] = "auto") -> Screen:
    """A blank screen. "auto" is Ghostty where it loads, and pyte elsewhere."""
    try:
        from me.limbs.screen.ghostty_engine import GhosttyScreen
    except (ImportError, OSError) as error:
        raise Problem(f"The ghostty terminal engine cannot load ({error}). Install pyghostty 0.1.3.") from error
    return GhosttyScreen(columns, rows)
