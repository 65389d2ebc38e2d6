"""A scenario: the real agent, in a throwaway project, with a model that answers only to what it is sent."""

import asyncio
import json
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

from benchmarks.rig import MODEL, Setup, fresh_rig
from me.assembly import Agent
from me.kernel.events import Event, RunEnded, ToolFinished
from me.kernel.intents import Say
from me.options import Options
from me.scaffold.layers import Layer
from tests.support.model import Request

Script = Generator[object, Request, None]
"""Yields a reply, and is sent the request that follows it. After its end, the model says that it is done."""
MOST_STEPS = 40
E = TypeVar("E")


@dataclass(frozen=True)
class Run:
    events: list[Event]
    requests: list[Request]
    project: Path
    agent: Path

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def ended(self) -> RunEnded:
        return self.all(RunEnded)[-1]

    @property
    def failures(self) -> int:
        return sum(it.failed for it in self.all(ToolFinished))


def ending(run: Run) -> str:
    steps = len(run.requests)
    if run.ended.ending == "done":
        return f"finished in {steps} steps"
    return f"still going after {steps} steps" if steps >= MOST_STEPS else f"{run.ended.ending} after {steps} steps"


@dataclass(frozen=True)
class Scenario:
    layer: Layer
    story: str
    model: Callable[[Request], Script]
    """Called with the first request."""
    outcome: Callable[[Run], str] = ending
    tasks: Sequence[str] = ("Do the task.",)
    files: Mapping[str, str] = field(default_factory=dict)
    """In the project."""
    also_off: Sequence[Layer] = ()
    """Layers that would step in first, and are off in both runs."""
    prepare: Callable[[Agent], object] = lambda agent: None

    def play(self, *, on: bool) -> str:
        with fresh_rig(Setup("default", 0, Path())) as rig, patch.dict(os.environ, rig.env, clear=True):
            os.environ["HF_HUB_OFFLINE"] = "1"  # memory goes by keyword, and nothing is downloaded
            for name, content in self.files.items():
                (rig.project / name).parent.mkdir(parents=True, exist_ok=True)
                (rig.project / name).write_text(content)
            rig.model.will(*[self._replier()] * MOST_STEPS * len(self.tasks))
            agent = Agent(Options(rig.project, model=MODEL, max_steps=MOST_STEPS), operator_present=False)
            agent.core.layers.file.path.write_text(json.dumps({"off": [*self.also_off, *[self.layer] * (not on)]}))
            self.prepare(agent)
            run = Run([], rig.model.requests, rig.project, agent.directory.path)
            agent.bus.listen(run.events.append)
            asyncio.run(self._work(agent))
            return self.outcome(run)

    async def _work(self, agent: Agent) -> None:
        async with agent.alive():
            for task in self.tasks:
                agent.send(Say(task))
                await agent.work()

    def _replier(self) -> Callable[[Request], object]:
        script: Script | None = None

        def reply(request: Request) -> object:
            nonlocal script
            try:
                return script.send(request) if script else next(script := self.model(request))
            except StopIteration:
                return "Done."

        return reply
