"""What a child is sent to do, and what its parent keeps on record of it."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from me.kernel.events.society import Standing
from me.options import Mode
from me.store.body_schemas import Mouth
from me.store.document import Schema

NAME = r"^\w[\w-]{0,39}$"


@dataclass(frozen=True)
class Errand:
    task: str
    name: str = "child"
    """A number is added to one that is taken."""
    mode: Mode | None = None
    """Like the limits, it counts only where it is tighter than the parent's."""
    max_steps: int | None = None
    max_cost: float | None = None
    worktree: bool = False
    mouth: Mouth | None = None
    apart: bool = False
    """It is no part of the parent's request, so it outlasts it, is undone by itself, and keeps to its own budget.
    It asks the operator nothing, and has no children."""


class Record(Schema):
    name: Annotated[str, Field(pattern=NAME)]
    task: str = ""
    mode: Mode | None = None
    max_steps: int | None = None
    max_cost: float | None = None
    apart: bool = False
    awaited: bool = False
    """Its result goes to the code that started it, and not to the parent's model."""
    branch: str = ""
    worktree: str = ""
    state: Standing = "working"
    answer: str = ""
    """Or why there is none."""
    work: str = ""
    """What became of its worktree."""
    steps: int = 0
    cost: float = 0.0
    held: int = 0
    told: bool = False
    """Whether the parent has heard of its end."""


class Records(Schema):
    children: list[Record] = []
