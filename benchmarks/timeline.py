"""`python -m benchmarks.timeline`: the timeline of an agent with 5,000 steps, in a real pty."""

import asyncio
import json
import os
import random
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks.figures import HEADING, Figure, hardware, p95
from benchmarks.rig import PLACEHOLDER, TASK, Rig, Setup, cpu_seconds, fresh_rig, time_until, watch
from me.boundary.checkpoints import open_checkpoints
from me.history.chronicle import Chronicle, Ended
from me.history.views import VIEWS
from me.kernel.events import StepEnded
from me.store.files import append_line, read_lines
from me.store.home import Home
from tests.support.agents import attended
from tests.support.model import run
from tests.support.terminal import BIN, Person

STEPS, ROUNDS = 5_000, 40
COMMAND = "ls --color=always -l /usr/bin | head -n {}; date +%N >> log"


def timeline(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig:
        with patch.dict(os.environ, rig.env, clear=True):
            yield from asyncio.run(_record(rig))
        _multiply(rig)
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


def _multiply(rig: Rig) -> None:
    """All in one conversation, which is the slowest to read: compaction would have begun a new file long before."""
    home = Home(rig.home / ".me")
    (agent,) = home.agents()
    (file,) = agent.conversations.glob("*.jsonl")
    entries, last = list(read_lines(file)), agent.steps.last()
    reply, result = (next(it for it in entries if it["kind"] == kind) for kind in ("assistant", "result"))
    pattern, moment = agent.steps.folder(last - 1), agent.steps.read(last, "moment.json")
    append_line(file, {"kind": "operator", "text": TASK, "new_request": True})
    with closing(open_checkpoints(home, rig.project)) as checkpoints:
        for step in range(last + 1, STEPS + 1):
            shutil.copytree(pattern, folder := agent.steps.folder(step), copy_function=os.link)
            moment["sent"] |= {"messages": 2 * step - 1, "blocks": 1}
            (folder / "moment.json").unlink()
            (folder / "moment.json").write_text(json.dumps(moment))
            for entry in (reply, result):
                append_line(file, entry)
            checkpoints.before(agent.id, step, last + 1)
            (rig.project / "count").write_text(f"{step}\n")
            checkpoints.after(agent.id, step)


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
