"""What a toolkit shows, made once for its tools, its command and its screen."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from me.errors import Problem
from me.text import visible


@dataclass(frozen=True)
class View:
    rows: list[dict[str, Any]]
    """For --json."""
    body: str
    problem: str = ""
    """With the file that it was read from."""

    @property
    def text(self) -> str:
        return f"{self.body}\n{self.problem}" if self.problem else self.body


def day(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d}"


def flat(text: str) -> str:
    """Others' words on one line, so that they cannot pass for a line of ours."""
    return visible(" ".join(text.split()))


def required(text: str, what: str, most: int) -> str:
    if not 0 < len(line := flat(text)) <= most:
        raise Problem(f"Give {what} of 1 to {most:,} characters.")
    return line
