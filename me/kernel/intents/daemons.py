"""What the operator asks of the daemons."""

from dataclasses import dataclass
from typing import Literal

Verb = Literal["start", "stop", "restart", "enable", "disable", "run"]


@dataclass(frozen=True)
class ControlDaemon:
    verb: Verb
    name: str


@dataclass(frozen=True)
class Reward:
    """Thumbs up or down for the last request."""

    amount: float


@dataclass(frozen=True)
class SetRunlevel:
    level: Literal["halt", "minimal", "normal", "full"]


DaemonIntent = ControlDaemon | SetRunlevel | Reward
