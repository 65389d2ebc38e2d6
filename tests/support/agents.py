"""An agent as the cockpit runs it, without the drawing."""

import asyncio
import shutil
from contextlib import asynccontextmanager

import pytest

from me.assembly import Agent
from me.kernel.events import Asked, RunEnded
from me.kernel.intents import Answer, Say
from me.options import Options


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not (found := condition()):
            await asyncio.sleep(0.005)
    return found


class Watched:
    def __init__(self, agent):
        self.agent, self.send, self.events = agent, agent.send, []
        self._answered = 0
        agent.bus.listen(self.events.append)

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def end(self, number=1):
        return (await until(lambda: self.all(RunEnded)[number - 1 :]))[0]

    async def do(self, task="Do it."):
        number = len(self.all(RunEnded)) + 1
        self.send(Say(task))
        return await self.end(number)

    async def answer(self, choice, reason=""):
        question = (await until(lambda: self.all(Asked)[self._answered :]))[0]
        self._answered += 1
        self.send(Answer(question.id, choice, reason))
        return question


@asynccontextmanager
async def attended(workspace, mode="default", **options):
    watched = Watched(Agent(Options(workspace, mode=mode, **options), operator_present=True))
    async with watched.agent.alive():
        serving = asyncio.create_task(watched.agent.serve())
        try:
            yield watched
        finally:
            serving.cancel()
