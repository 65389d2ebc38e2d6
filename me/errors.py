"""Errors as people get to read them."""

import traceback
from pathlib import Path


class Problem(Exception):
    """Something the operator or the model can mend. The message names the cause and the remedy."""


def describe(error: Exception) -> str:
    if isinstance(error, Problem | OSError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"A fault in me-tui itself: {error!r} at {Path(frame.filename).name}:{frame.lineno}. Please report it."
