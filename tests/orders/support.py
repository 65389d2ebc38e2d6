"""An agent on duty, under a clock that the test moves."""

import asyncio
import time
from contextlib import asynccontextmanager

from me.assembly import Agent
from me.options import Options
from me.society.orders.keeper import Clock, Keeper
from tests.support.agents import Watched, until


class Simulated(Clock):
    def __init__(self):
        self.moment, self.stirred, self.alarm = time.time() + 1, None, None

    def now(self):
        return self.moment

    async def wait(self, stirred, seconds):
        self.stirred, self.alarm = stirred, seconds
        try:
            await super().wait(stirred, seconds if seconds is not None and seconds < 1 else None)
        finally:
            self.stirred = None


class Duty(Watched):
    def __init__(self, agent, clock):
        super().__init__(agent)
        self.keeper, self.clock = agent.faculty(Keeper), clock
        self.keeper.clock, self.book = clock, self.keeper.book

    async def after(self, seconds):
        """Move the clock, and wait until all that was due is done."""
        self.clock.moment += seconds
        self.keeper.reload()
        await until(self._rests)

    def runs(self, name):
        return len(self.book.history(name))

    def _rests(self):
        clock, busy = self.clock, any(post.task for post in self.keeper._posts.values())
        return clock.stirred and not clock.stirred.is_set() and not busy and (clock.alarm is None or clock.alarm >= 1)


@asynccontextmanager
async def on_duty(workspace, clock=None, faculties=(), **options):
    duty = Duty(Agent(Options(workspace, **options), operator_present=True), clock or Simulated())
    duty.agent.core.faculties.extend(faculties)
    async with duty.agent.alive():
        await duty.after(0)
        yield duty


async def aside(me, *words):
    return await asyncio.to_thread(me, *words)
