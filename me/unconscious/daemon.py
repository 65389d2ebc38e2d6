"""One daemon's life: it waits to be due, takes its turn, and comes back after a failure."""

import asyncio
import math
import time
from contextlib import suppress
from typing import Protocol

from me.errors import Problem, describe
from me.kernel.events.daemons import DaemonState
from me.store.daemon_schemas import Record
from me.unconscious.budgets import OverBudget
from me.unconscious.catalogue import Definition
from me.unconscious.folder import Level
from me.unconscious.prompting import NothingToRead

FIRST_BACK_OFF, LONGEST_BACK_OFF, MOST_RESTARTS = 2.0, 120.0, 6
HEAD_START = 0.02
"""For the kernel's own request, which the step that made a daemon due is about to send."""
BUDGET_LOOK_SECONDS = 60
RUNS_WITHOUT_NEWS = 3
"""Daemons that read each other's streams would otherwise keep each other going for ever."""


class Host(Protocol):
    """What a daemon needs from whoever runs it."""

    async def run(self, daemon: "Daemon") -> None: ...

    async def is_superseded(self, daemon: "Daemon") -> bool: ...

    def log(self, daemon: str, level: Level, message: str) -> None: ...

    def show(self) -> None: ...


class Daemon:
    def __init__(self, definition: Definition, record: Record, host: Host) -> None:
        self.definition = definition
        self.record = record
        record.state, record.note, record.relevance = "stopped", "", None
        self.reading: str | None = None
        """The digest of the input on which the model is working; empty while that is being read."""
        self.turns_without_news = 0
        self.waits_for_a_step = False
        self._host = host
        self._due = asyncio.Event()
        self._turn = asyncio.Lock()
        self._life: asyncio.Task[None] | None = None
        self._steps = 0.0
        self._began = -math.inf
        self._settles_at = self._rests_until = 0.0
        self._failures = 0

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def share(self) -> float:
        return self.record.relevance or 1.0

    @property
    def up(self) -> bool:
        return self._life is not None

    def start(self, *, ready: bool) -> None:
        self._failures, self._rests_until = 0, 0.0
        self._life = asyncio.create_task(self._live())
        self.become("running" if ready else "starting")
        if self.definition.pipeline.trigger.mode in ("on_change", "continuous"):
            self.wake()

    async def stop(self, state: DaemonState, note: str) -> None:
        if life := self._life:
            self._life = None
            self.become("stopping")
            life.cancel()
            await asyncio.wait([life])
        self.become(state, note)

    def become(self, state: DaemonState, note: str = "") -> None:
        if (state, note) != (self.record.state, self.record.note):
            if state != self.record.state or state == "failed":
                level: Level = "error" if state == "failed" else "info" if note else "debug"
                self._host.log(self.name, level, f"{state}: {note}" if note else state)
            self.record.state, self.record.note = state, note
            self._host.show()

    def count_step(self) -> None:
        """A step counts for as much as the daemon is relevant, unless its job is to replace a stale focus."""
        trigger = self.definition.pipeline.trigger
        if trigger.mode in ("every_step", "every_n_steps"):
            self._steps += 1 if self.definition.pipeline.auto_apply_focus else self.share
            if self._steps >= (needed := trigger.n_steps if trigger.mode == "every_n_steps" else 1) - 1e-9:
                self._steps -= needed
                self.wake()

    def wake(self, *, settling: bool = False) -> None:
        """With `settling`, it waits until nothing more has come for its debounce time."""
        self._settles_at = time.monotonic() + self._debounce * settling
        self._due.set()

    def doze(self) -> None:
        """What made it due no longer holds."""
        self._due.clear()

    async def take_turn(self) -> None:
        """Turns do not overlap, so of two that were asked for together the second finds nothing new."""
        async with self._turn:
            try:
                await self._host.run(self)
            except (OverBudget, NothingToRead) as reason:
                if self.up and self.record.state != "failed":
                    if isinstance(reason, OverBudget) and self.record.note != f"waiting: {reason}":
                        self._host.log(self.name, "warn", f"waiting: {reason}")
                    self.become(self.record.state, f"waiting: {reason}")
                raise
            except Exception as error:
                self._fail(describe(error))
                raise Problem(self.record.last_error) from None
            self._failures, self._rests_until = 0, 0.0
            if self.up:
                self.become("running")

    @property
    def _debounce(self) -> float:
        return self.definition.pipeline.trigger.debounce_ms / 1000

    def _fail(self, why: str) -> None:
        self.record.failures += 1
        self.record.last_error = why
        self._failures += 1
        wait = min(FIRST_BACK_OFF * 2 ** (self._failures - 1), LONGEST_BACK_OFF)
        self._rests_until = time.monotonic() + wait
        if self.up:
            next_try = f"It restarts in {wait:g} s." if self._failures <= MOST_RESTARTS else "Restart it once mended."
            self.become("failed", f"{why} {next_try}")
            self._due.set()

    def _seconds_to_wait(self) -> float:
        pause = self._debounce
        if self.share < 1 and self.definition.pipeline.trigger.mode not in ("every_step", "every_n_steps"):
            pause = max(pause, 1) / self.share
        return max(self._began + pause, self._settles_at, self._rests_until) - time.monotonic()

    async def _next_time(self) -> None:
        while True:
            await self._due.wait()
            await asyncio.sleep(HEAD_START)
            if self._due.is_set() and self._seconds_to_wait() <= 0:
                return
            await asyncio.sleep(min(self._seconds_to_wait(), 1))  # a new focus may shorten it

    async def _live(self) -> None:
        gave_way = False
        while True:
            await self._next_time()
            self._due.clear()
            if self._failures > MOST_RESTARTS or (self.turns_without_news >= RUNS_WITHOUT_NEWS and not self._failures):
                continue
            if self._failures:
                self.record.restarts += 1
                self.become("starting")
            self._began, runs = time.monotonic(), self.record.runs
            turn = asyncio.create_task(self.take_turn())
            # Never twice in a row, or a slow model would never finish.
            racers = [turn] if gave_way else [turn, asyncio.create_task(self._until_superseded())]
            try:
                await asyncio.wait(racers, return_when=asyncio.FIRST_COMPLETED)
                gave_way = not turn.done()
            finally:
                for racer in racers:
                    racer.cancel()
                outcome, *_ = await asyncio.gather(*racers, return_exceptions=True)
            if gave_way:
                self._host.log(self.name, "debug", "cancelled a run that newer input superseded")
            elif self.record.runs == runs:
                self._began = -math.inf  # no call was made, so there is no pause to keep
            self.waits_for_a_step = isinstance(outcome, OverBudget) and not outcome.hourly
            if isinstance(outcome, OverBudget) and outcome.hourly:
                self._rests_until = time.monotonic() + BUDGET_LOOK_SECONDS
                self._due.set()

    async def _until_superseded(self) -> None:
        while True:
            await self._next_time()
            with suppress(Problem):
                if await self._host.is_superseded(self):
                    return
            await asyncio.sleep(max(self._debounce, 0.25))
