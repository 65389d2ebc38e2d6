"""What the operator asks of an agent's children."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StopChild:
    name: str


SocietyIntent = StopChild
