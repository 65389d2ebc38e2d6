"""What a launch asks for. It has no heavy imports, so the cockpit can paint before the engine loads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Mode = Literal["plan", "default", "unrestricted"]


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
