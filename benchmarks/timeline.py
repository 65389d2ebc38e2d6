"""`python -m benchmarks.timeline`: the timeline of an agent with 5,000 steps, in a real pty."""

import asyncio
import os
import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks.figures import HEADING, Figure, hardware, p95
from benchmarks.lived_in import multiply_steps
from benchmarks.rig import PLACEHOLDER, TASK, Rig, Setup, cpu_seconds, fresh_rig, time_until, watch
from me.history.chronicle import Chronicle, Ended
from me.history.views import VIEWS
from me.kernel.events import StepEnded
from tests.support.agents import attended
from tests.support.model import run
from tests.support.terminal import BIN, Person

STEPS, ROUNDS = 5_000, 40
COMMAND = "ls --color=always -l /usr/bin | head -n {}; date +%N >> log"


def timeline(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig:
        with patch.dict(os.environ, rig.env, clear=True):
            yield from asyncio.run(_record(rig))
        multiply_steps(rig, STEPS)
        with rig.start_cockpit() as person:
            person.see(PLACEHOLDER)
            watch(person, 8)  # the SDK loads meanwhile
            person.press("f10")
            yield Figure("Opening the timeline", time_until(person, lambda text: f"files   {STEPS} ·" in text))
            for number, name in enumerate(VIEWS, 1):
                person.type(str(number))
                yield _open_steps(person, name)
        for arguments in (["steps"], ["steps", "2500"], ["steps", "2500", "--sent", "--json"], ["fork", "2500"]):
            start = time.monotonic()
            rig.run_to_end(BIN / "me", *arguments)
            yield Figure(f"`me {' '.join(arguments)}`", (time.monotonic() - start) * 1e3)


async def _record(rig: Rig) -> list[Figure]:
    """Real steps, of which one is the pattern for the rest."""
    places = {
        "follow": "on the event loop",
        "_expose": "reading the screen, on a thread",
        "_write": "masking and saving, on a thread",
    }
    spent: dict[str, list[float]] = {name: [] for name in places}

    def timed(name: str):
        method = getattr(Chronicle, name)

        def measure(chronicle: Chronicle, given) -> None:
            start = time.thread_time()
            method(chronicle, given)
            spent[name] += [(time.thread_time() - start) * 1e3] * isinstance(given, StepEnded | Ended)

        return measure

    rig.model.will(*(run(COMMAND.format(n)) for n in range(20, 40)))
    with patch.multiple(Chronicle, **{name: timed(name) for name in places}):
        async with attended(rig.project) as watched:
            await watched.do(TASK)
    return [
        Figure(f"Recording a step: {place}", statistics.median(spent[name]), note="median CPU time")
        for name, place in places.items()
    ]


def _open_steps(person: Person, name: str) -> Figure:
    process, times, cpu = psutil.Process(person.process.pid), [], 0.0
    for step in random.Random(name).sample(range(30, STEPS), ROUNDS):
        person.type("g")
        person.see("Go to which")
        person.type(f"{step + 1}\n")
        person.see(f"files   {step + 1} ·")
        watch(person, 0.1)
        before = cpu_seconds(process)
        person.press("up")
        times.append(time_until(person, lambda text, step=step: f"files   {step} ·" in text))
        cpu += cpu_seconds(process) - before
    note = f"p95 of {ROUNDS}, among {STEPS:,}; {cpu / ROUNDS * 1e3:.0f} ms of CPU each"
    return Figure(f"Opening a step: {name}", p95(times), "ms", 50, note)


if __name__ == "__main__":
    print(f"{hardware()}.\n\n{HEADING}")
    for figure in timeline(Setup("default", 0, Path())):
        print(figure.row(), flush=True)
