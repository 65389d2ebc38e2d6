"""One server's life: started on need, watched, and started again after a wait that grows."""

import asyncio
import importlib
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from me.errors import Problem
from me.kernel.actions import Result
from me.society.mcp import listing
from me.society.mcp.failures import Forgotten, Lost
from me.society.mcp.launch import Launcher
from me.society.mcp.listing import Offer
from me.society.mcp.registry import Entry

if TYPE_CHECKING:
    from me.society.mcp.connection import Connection

START_SECONDS = 90
"""npx or uvx may first have to download it."""
WAITS = (0, 1, 4, 15, 60)
"""Seconds before a start, after each failure in a row."""
LONGEST_WAIT_IN_A_CALL = 5
KEPT_ERROR_BYTES = 16_000


class Server:
    def __init__(self, entry: Entry, launcher: Launcher, changed: Callable[[], None] = lambda: None) -> None:
        self.entry = entry
        self.offers: list[Offer] | None = None
        """None until it has been listed, now or before."""
        self.problem = ""
        self._launcher, self._changed = launcher, changed
        self._life: asyncio.Task[None] | None = None
        self._connection: Connection | None = None
        self._terms: object = None
        self._settled, self._stirred = asyncio.Event(), asyncio.Event()
        self._stale = self._ending = False
        self._failures, self._failed_at = 0, 0.0
        self._blamed: object = None
        """The life that was last counted as a failure. Its end can be noticed in several ways."""
        self._errors = b""

    @property
    def state(self) -> str:
        if self._life and not self._life.done() and not self._ending:
            return "running" if self._connection else "starting"
        return "failed" if self.problem else listing.READY

    def recall(self) -> None:
        """Blocks."""
        self.entry.teach_secrets(self._launcher.masker)
        self.offers = listing.recall(self._launcher.folder, self.entry)

    async def ask(self, request: Callable[["Connection"], Awaitable[Result]]) -> Result:
        """A request that may have had its effect is never sent twice."""
        for _ in range(2):
            connection = await self.connected()
            try:
                result = await request(connection)
            except Forgotten:
                await self.stop()
            except Lost as lost:
                await self.stop()
                self._fail(str(lost))
                raise Problem(f"{self.problem}\nThe call may have had its effect. The next starts it again.") from None
            else:
                self._failures = 0
                return result
        raise Problem(f"The server {self.entry.name} forgets each session at once. Its operator has to mend it.")

    async def connected(self) -> "Connection":
        if self._ending or self._terms != self._launcher.terms(self.entry):
            await self.stop()
        if not self._life or self._life.done():
            wait = self._failed_at + WAITS[min(max(self._failures - 1, 0), len(WAITS) - 1)] - time.monotonic()
            if wait > LONGEST_WAIT_IN_A_CALL:
                raise Problem(f"{self.problem}\nIt keeps failing, so it is not started again for {wait:.0f} s.")
            self._settled.clear()
            self._ending, self._terms = False, self._launcher.terms(self.entry)
            self._life = asyncio.create_task(self._live(wait))
        await self._settled.wait()
        if not self._connection:
            raise Problem(self.problem or f"The server {self.entry.name} was stopped.")
        return self._connection

    async def settled(self) -> None:
        """Waits for a start, or for a changed list of tools, that is under way."""
        if self._life:
            await self._settled.wait()

    async def restart(self) -> None:
        await self.stop()
        self._failures = 0
        await self.connected()

    async def stop(self) -> None:
        if self._life:
            if not self._connection and not self._ending:
                self._life.cancel()
            self._end()
            await asyncio.wait([self._life])
            self._settled.set()

    def _end(self) -> None:
        self._ending = True
        self._stirred.set()

    def _relist(self) -> None:
        self._stale = True
        self._settled.clear()
        self._stirred.set()

    async def _live(self, wait: float) -> None:
        self._changed()
        try:
            await asyncio.sleep(wait)
            await asyncio.to_thread(importlib.import_module, "me.society.mcp.connection")
            await self._serve()
        finally:
            self._connection, self._ending = None, True
            self._settled.set()
            self._changed()

    async def _serve(self) -> None:
        from me.society.mcp.connection import connect, explain

        try:
            launch = await asyncio.to_thread(self._launcher.launch, self.entry)
            with self._error_pipe() as errors:
                async with (
                    asyncio.timeout(START_SECONDS) as starting,
                    connect(launch, errors, self.entry.spec.timeout_seconds, self._relist) as connection,
                ):
                    await self._list(connection)
                    starting.reschedule(None)
                    self._connection, self.problem = connection, ""
                    if not launch.url:
                        errors.close()  # now the pipe ends when the server does
                    await self._follow(connection)
        except TimeoutError:
            self._fail(f"it did not answer within {START_SECONDS} s of its start")
        except Exception as error:
            self._fail(explain(error))

    async def _follow(self, connection: "Connection") -> None:
        while not self._ending:
            self._stirred.clear()
            if self._stale:
                await self._list(connection)
            # Whoever waits gets this list, even from a server that says again and again that it has changed.
            self._settled.set()
            self._changed()
            await self._stirred.wait()

    async def _list(self, connection: "Connection") -> None:
        self._stale = False
        if (offers := await connection.offers()) != self.offers:
            self.offers = offers
            await asyncio.to_thread(listing.keep, self._launcher.folder, self.entry, offers)

    def _fail(self, why: str) -> None:
        said = self._launcher.masker.mask(self._errors.decode(errors="replace")).strip()[-600:]
        why = self._launcher.masker.mask(why.rstrip("."))
        self.problem = f"The server {self.entry.name} failed: {why}." + (f" Its last words:\n{said}" if said else "")
        if self._life is not self._blamed:
            self._blamed, self._failures, self._failed_at = self._life, self._failures + 1, time.monotonic()
        self._changed()

    @contextmanager
    def _error_pipe(self) -> Iterator[TextIO]:
        """What a server writes to stderr is kept in memory, and only its end."""
        loop, (ours, theirs) = asyncio.get_running_loop(), os.pipe()
        os.set_blocking(ours, False)
        self._errors = b""

        def read() -> None:
            with suppress(BlockingIOError):
                data = os.read(ours, 1 << 16)
                self._errors = (self._errors + data)[-KEPT_ERROR_BYTES:]
                if not data and loop.remove_reader(ours) and not self._ending:
                    self._end()
                    self._fail("it ended")

        loop.add_reader(ours, read)
        try:
            with open(theirs, "w") as errors:
                yield errors
        finally:
            loop.remove_reader(ours)
            read()
            os.close(ours)
