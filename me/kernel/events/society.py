"""What an agent tells of its children."""

from dataclasses import dataclass
from typing import Literal

Standing = Literal["working", "asking", "done", "failed", "stopped", "interrupted"]
AT_WORK = ("working", "asking")


@dataclass(frozen=True)
class ChildState:
    path: str
    """Its name, after those of the children that it descends from: `tests/unit`."""
    task: str
    state: Standing
    steps: int
    cost: float

    @property
    def at_work(self) -> bool:
        return self.state in AT_WORK


@dataclass(frozen=True)
class ChildrenChanged:
    children: tuple[ChildState, ...]
    """Each is followed by its own."""


@dataclass(frozen=True)
class ChildOpened:
    """The operator has chosen one to look at."""

    path: str


SocietyEvent = ChildrenChanged | ChildOpened
