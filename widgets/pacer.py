"""Keeps a flood of changes from becoming a flood of paints."""

import asyncio
from collections.abc import Callable

LULL = 0.015
"""A command's end and the next request are closer together than this, so no paint comes between them."""
FRAME = 1 / 10
FLOOD_FRAME = 1 / 5


class Pacer:
    """Acts in the first lull after a change, at most once a frame. What has no lull is too fast to read, and gets
    long frames."""

    _lull_at = 0.0
    """Shared, since a pane falls silent just as the agent gets busy with its output."""

    def __init__(self, act: Callable[[], None]) -> None:
        self._act = act
        self._not_before = self._deadline = 0.0
        self._waiting: asyncio.Handle | None = None

    def request(self, *, urgent: bool = False) -> None:
        """What is urgent, such as an echoed key, waits for nothing and uses up no frame."""
        now = asyncio.get_running_loop().time()
        Pacer._lull_at = now + LULL
        if urgent:
            self.cancel()
            self._not_before = 0.0
            self._waiting = asyncio.get_running_loop().call_soon(self._run)
        elif self._waiting is None:
            # All pacers keep one beat, so that their panels are painted in one pass.
            self._deadline = now + FRAME + -(now + FRAME) % FLOOD_FRAME
            self._wait()

    def cancel(self) -> None:
        if self._waiting:
            self._waiting.cancel()
        self._waiting = None

    def _wait(self) -> None:
        now = asyncio.get_running_loop().time()
        if (delay := min(max(self._not_before, Pacer._lull_at), self._deadline) - now) > 0:
            self._waiting = asyncio.get_running_loop().call_later(delay, self._wait)
        else:
            self._not_before = now + FRAME
            self._run()

    def _run(self) -> None:
        self._waiting = None
        self._act()
