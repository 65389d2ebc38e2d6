"""A request on its way through the helper."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field

from me.cortex.local.client import Generated, Request


@dataclass(eq=False)
class Job:
    request: Request
    outcome: Future[Generated] = field(default_factory=Future)
    arrived: float = field(default_factory=time.monotonic)
    prompt: list[int] = field(default_factory=list)
    output: list[int] = field(default_factory=list)
    most_output: int = 0
    cached: int = 0
    abandoned: bool = False
    """Nobody waits for the outcome any more."""


@dataclass(eq=False)
class Probe:
    """A text whose hidden states are wanted."""

    text: str
    outcome: Future[list[str]] = field(default_factory=Future)
    abandoned: bool = False
