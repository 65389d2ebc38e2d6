"""What the scaffolding tells."""

from dataclasses import dataclass
from typing import Literal

Pace = Literal["primary", "alternate", "contingent", "emergency"]


@dataclass(frozen=True)
class Paced:
    level: Pace
    role: str


@dataclass(frozen=True)
class Claim:
    text: str
    """As it stands in the answer."""
    grounded: bool
    why: str
    """The line of output that shows it, or what is missing."""
    step: int | None = None


@dataclass(frozen=True)
class Audited:
    """The checkable claims of the final answer just given."""

    claims: tuple[Claim, ...]


ScaffoldEvent = Paced | Audited
