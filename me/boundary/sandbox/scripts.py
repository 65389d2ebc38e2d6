"""The commands for this package's standalone scripts."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path


def script(name: str) -> list[str]:
    """It outlives the removal of a virtual environment."""
    return [os.path.realpath(sys.executable), "-I", "-S", str(Path(__file__).with_name(name))]


def tethered(argv: Sequence[str]) -> list[str]:
    """The command that runs `argv` for no longer than this process lives. SIGTERM ends it with all that it started."""
    return [*script("tether.py"), str(os.getpid()), *argv]
