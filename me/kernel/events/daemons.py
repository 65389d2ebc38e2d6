"""What the daemons tell."""

from dataclasses import dataclass
from typing import Literal

DaemonState = Literal["stopped", "starting", "running", "stopping", "failed", "disabled"]


@dataclass(frozen=True)
class DaemonView:
    name: str
    group: str
    state: DaemonState
    note: str
    """Why it is in that state, or what it waits for."""
    busy: bool
    relevance: float | None
    """None while no focus routes the budgets."""
    tokens_used: int
    tokens_allowed: int
    """In an hour, as `tokens_used` is."""
    runs: int
    output: str


@dataclass(frozen=True)
class DaemonsChanged:
    runlevel: str = "normal"
    model: str = ""
    """The daemons' default, once it is known."""
    why_off: str = ""
    device: str = ""
    tokens_a_second: float = 0.0
    cost: float = 0.0
    daemons: tuple[DaemonView, ...] = ()
    """By group and priority."""
    problems: tuple[str, ...] = ()
    """With pipelines' files."""
