"""Keeps a flood of changes from becoming a flood of paints."""

import asyncio
import time
from collections.abc import Callable

FRAME = 1 / 10
FLOOD_FRAME = 1 / 5
BURST = 2


class Pacer:
    """Acts at once on a few changes in a row, such as echoed keys, and at 10 frames a second beyond that."""

    _rushed_until = 0.0

    @classmethod
    def rush(cls) -> None:
        """Steps come faster than anyone can read them, so for a moment all panels take long frames."""
        cls._rushed_until = time.monotonic() + 2 * FLOOD_FRAME

    @classmethod
    def _frame(cls) -> float:
        return FLOOD_FRAME if time.monotonic() < cls._rushed_until else FRAME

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
            delay = due + -due % self._frame() - now if due > now else 0
            self._waiting = asyncio.get_running_loop().call_later(delay, self._run)

    def slow_down(self) -> None:
        """Make the present frame a long one."""
        self._paid_until += FLOOD_FRAME - self._frame()

    def cancel(self) -> None:
        if self._waiting:
            self._waiting.cancel()
        self._waiting = None

    def _run(self) -> None:
        self._waiting = None
        self._paid_until = max(self._paid_until, time.monotonic() - FRAME / 8) + self._frame()
        self._act()
