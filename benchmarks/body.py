"""What the body adds to a step, and how soon it follows an edit."""

import asyncio
import json
import os
import time
from collections.abc import Iterator
from unittest.mock import patch

from benchmarks.figures import Figure, median_of
from benchmarks.rig import PLACEHOLDER, Setup, fresh_rig
from me.assembly import Agent
from me.kernel.faculty import Progress
from me.options import Options

SENSORS = 50
ROUNDS = 200
EDITS = 15


def perception(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig, patch.dict(os.environ, rig.env, clear=True):
        for n in range(SENSORS):
            (rig.project / f"{n}.log").write_text(f"line {n}\n" * 1000)
        with (rig.project / "0.log").open("ab") as huge:
            huge.truncate(5 << 30)
        agent = Agent(Options(rig.project), operator_present=False)
        sensors = {f"s{n}": {"source": f"{n}.log"} for n in range(SENSORS)}
        agent.directory.sensors.path.write_text(json.dumps({"sensors": sensors}))
        looking, building = asyncio.run(_perceive_often(agent, rig.project / "0.log"))
    yield median_of(f"Building the perception: {SENSORS} sensors, one a growing 5 GB log", building, 2.0)
    yield median_of(
        "The same with the fresh look at every file before it",
        [a + b for a, b in zip(looking, building, strict=True)],
        2.0,
    )


async def _perceive_often(agent: Agent, log: os.PathLike[str]) -> tuple[list[float], list[float]]:
    looking, building = [], []
    async with agent.alive():
        for step in range(1, ROUNDS):
            with open(log, "a") as file:
                file.write(f"request {step} served\n" * 40)
            began = time.perf_counter()
            for faculty in agent._faculties:
                await faculty.before_step(Progress(step, 1))
            looked = time.perf_counter()
            told = agent._kernel._perceive()
            looking.append((looked - began) * 1000)
            building.append((time.perf_counter() - looked) * 1000)
            await asyncio.sleep(0.01)
    assert f"request {ROUNDS - 1} served" in told
    return looking, building


def edits(setup: Setup) -> Iterator[Figure]:
    times = []
    with fresh_rig(setup) as rig, rig.start_cockpit() as person:
        person.see(PLACEHOLDER)
        person.see("Working set")
        person.see("bubblewrap" if setup.mode == "default" else "unconfined")
        (file,) = rig.home.glob(".me/agents/*/working_set.json")
        for n in range(EDITS):
            began = time.perf_counter()
            file.write_text(json.dumps({"goals": [f"goal {n}."]}))
            person.see(f"goal {n}.")
            times.append((time.perf_counter() - began) * 1000)
            time.sleep(0.3 + n / 100)  # so as to meet the watcher at every phase
    yield median_of("A saved file to the panel", times, 200.0)
