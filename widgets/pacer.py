"""Keeps a flood of changes from becoming a flood of paints."""

import asyncio
import time
from collections.abc import Callable

FRAME = 1 / 12
FLOOD_FRAME = 1 / 5
BURST = 2


class Pacer:
    """Acts at once on a few changes in a row, such as echoed keys, and at 12 frames a second beyond that."""

    def __init__(self, act: Callable[[], None]) -> None:
        self._act = act
        self._paid_until = 0.0
        self._waiting: asyncio.TimerHandle | None = None

    def request(self, *, urgent: bool = False) -> None:
        if urgent:
            self.cancel()
            self._paid_until = 0.0
        if self._waiting is None:
            now = time.monotonic()
            due = self._paid_until - (BURST - 1) * FRAME
            # All pacers keep one beat, so that their panels are painted in one pass.
            delay = due + -due % FRAME - now if due > now else 0
            self._waiting = asyncio.get_running_loop().call_later(delay, self._run)

    def slow_down(self) -> None:
        """Make the present frame a long one."""
        self._paid_until += FLOOD_FRAME - FRAME

    def cancel(self) -> None:
        if self._waiting:
            self._waiting.cancel()
        self._waiting = None

    def _run(self) -> None:
        self._waiting = None
        self._paid_until = max(self._paid_until, time.monotonic() - FRAME / 8) + FRAME
        self._act()
