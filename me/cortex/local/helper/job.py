"""A request on its way through the helper."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from me.cortex.local.client import Generated, Request
from me.errors import Problem


@dataclass(eq=False)
class Job:
    request: Request
    abandoned: Callable[[], bool]
    outcome: Future[Generated] = field(default_factory=Future)
    arrived: float = field(default_factory=time.monotonic)
    prompt: list[int] = field(default_factory=list)
    output: list[int] = field(default_factory=list)
    most_output: int = 0
    cached: int = 0

    def dropped(self) -> bool:
        """End it, if nobody waits for it any more."""
        if gone := self.abandoned():
            self.outcome.set_exception(Problem("The request was cancelled."))
        return gone
