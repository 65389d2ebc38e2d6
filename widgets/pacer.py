"""Keeps a flood of changes from becoming a flood of paints."""

import asyncio
import time
from collections.abc import Callable

FRAME = 1 / 15
FLOOD_FRAME = 1 / 5
BURST = 4


class Pacer:
    """Acts at once on a few changes in a row, such as echoed keys, and at 15 frames a second beyond that."""

    def __init__(self, act: Callable[[], None]) -> None:
        self._act = act
        self._paid_until = 0.0
        self._waiting: asyncio.TimerHandle | None = None

    def request(self, *, urgent: bool = False) -> None:
        if urgent:
            self.cancel()
            self._paid_until = 0.0
        if self._waiting is None:
            delay = max(self._paid_until - time.monotonic() - (BURST - 1) * FRAME, 0)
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
        self._paid_until = max(self._paid_until, time.monotonic()) + FRAME
        self._act()
