"""What an agent tells of its children."""

from dataclasses import dataclass
from typing import Literal

Standing = Literal["working", "asking", "done", "failed", "stopped", "interrupted"]


@dataclass(frozen=True)
class ChildState:
    path: str
    """Its name, after those of the children that it descends from: `tests/unit`."""
    task: str
    state: Standing
    steps: int
    cost: float


@dataclass(frozen=True)
class ChildrenChanged:
    children: tuple[ChildState, ...]
    """Each is followed by its own."""


SocietyEvent = ChildrenChanged
