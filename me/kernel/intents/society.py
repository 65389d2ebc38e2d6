"""What the operator asks of an agent's children."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StopChild:
    path: str


@dataclass(frozen=True)
class TellChild:
    """It steers a child at work, and sets one that has ended to work again."""

    path: str
    text: str


@dataclass(frozen=True)
class OpenChild:
    path: str


SocietyIntent = OpenChild | StopChild | TellChild
