"""What a launch asks for. It has no heavy imports, so the cockpit can paint before the engine loads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

Mode = Literal["plan", "default", "unrestricted"]
TIGHTEST_FIRST: tuple[Mode, ...] = get_args(Mode)


@dataclass(frozen=True)
class Options:
    workspace: Path
    agent: str | None = None
    resume: bool = False
    model: str | None = None
    mode: Mode | None = None
    max_steps: int | None = None
    max_cost: float | None = None
    home: Path | None = None
    """Stands in for ME_HOME, and for the model that the environment names."""
    lineage: tuple[str, ...] = ()
    """Of a child: its name, after those of the children that it descends from."""
    apart: bool = False
    """Of a child: it is no part of its parent's request."""

    @property
    def in_child(self) -> bool:
        """A child runs no daemons and no standing orders."""
        return bool(self.lineage)
