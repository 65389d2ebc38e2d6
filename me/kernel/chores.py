"""Writes to the agent's files that nobody stands waiting for, made in order and off the event loop."""

import asyncio
from collections.abc import Callable

from me.errors import describe
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty, Progress


class Chores(Faculty):
    """A step begins only when they are done, so that the very next request shows an edit."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._last: asyncio.Task[None] | None = None
        self._complaint = ""

    def do(self, work: Callable[[], object], then: Callable[[], None] = lambda: None) -> None:
        async def after(previous: asyncio.Task[None] | None) -> None:
            if previous:
                await previous
            try:
                await asyncio.to_thread(work)
            except Exception as error:
                if (complaint := describe(error)) != self._complaint:
                    self._emit(Notice("body", f"Not saved: {complaint}", "warning"))
                self._complaint = complaint
            else:
                self._complaint = ""
            then()

        self._last = asyncio.create_task(after(self._last if self._last and not self._last.done() else None))

    async def done(self) -> None:
        while self._last and not self._last.done():
            await asyncio.shield(self._last)

    async def before_step(self, progress: Progress) -> None:
        await self.done()
