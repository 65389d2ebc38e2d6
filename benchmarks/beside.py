"""One task, done by me-tui and by each peer."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from statistics import median

from benchmarks.figures import Figure, median_of
from benchmarks.peers import PEERS
from benchmarks.rig import FINISHED, TASK, Rig, Setup, fresh_rig, shared_megabytes
from tests.support.model import run
from tests.support.terminal import BIN, Person

ROUNDS, STEPS = 3, 30
WARM_UP = 2
"""The first steps start the shell, and are left out for every program."""
COCKPIT, HEADLESS = "me-tui, cockpit live", "`me run`"


@dataclass(frozen=True)
class Run:
    first_request: float
    first_result: float
    steps: list[float]
    megabytes: float


MEASURES: dict[str, tuple[str, Callable[[list[Run]], float]]] = {
    "Launch to the first request": ("ms", lambda runs: median(it.first_request for it in runs)),
    "Launch to the first command's result": ("ms", lambda runs: median(it.first_result for it in runs)),
    "Step": ("ms", lambda runs: median(step for it in runs for step in it.steps)),
    "Memory of all its processes": ("MB", lambda runs: median(it.megabytes for it in runs)),
}


@cache
def step(setup: Setup) -> list[Figure]:
    """Kept, since the daemons' benchmark takes its target from here."""
    return list(_compare(setup))


def _compare(setup: Setup) -> Iterator[Figure]:
    programs = {
        COCKPIT: (lambda rig: rig.start([BIN / "me-tui", *rig.flags, TASK]), run),
        HEADLESS: (lambda rig: rig.start([BIN / "me", "run", *rig.flags, TASK]), run),
    }
    for peer in PEERS:
        if reason := peer.why_not(setup.peers_folder):
            yield Figure(f"Step: {peer.name}", None, note=reason)
        else:
            programs[peer.name] = partial(peer.start, program=peer.program(setup.peers_folder)), peer.call
    runs: dict[str, list[Run]] = {name: [] for name in programs}
    imports = []
    for name in [*programs] * ROUNDS:  # in turns, since a machine's speed drifts
        with fresh_rig(setup) as rig:
            runs[name].append(_do_task(rig, *programs[name]))
            imports += [_import_sdk(rig)] if name == HEADLESS else []
    yield (sdk := median_of("Starting Python and importing the SDK", imports))
    for measure, (unit, of) in MEASURES.items():
        values = {name: of(its) for name, its in runs.items()}
        targets = _step_targets(values) if measure == "Step" else {}
        if measure == "Launch to the first request":
            targets = dict.fromkeys((COCKPIT, HEADLESS), sdk.value + 300)
        for name, value in values.items():
            ratios = f"{value / values[COCKPIT]:.1f}× the cockpit's, {value / values[HEADLESS]:.1f}× `me run`'s"
            yield Figure(
                f"{measure}: {name}", value, unit, targets.get(name), ratios * (name not in (COCKPIT, HEADLESS))
            )


def _step_targets(steps: dict[str, float]) -> dict[str, float | None]:
    allowed = (steps[peer.name] * peer.allowance for peer in PEERS if peer.name in steps)
    return {COCKPIT: min(allowed, default=None), HEADLESS: steps.get("mini-swe-agent")}


def _do_task(rig: Rig, start: Callable[[Rig], Person], call: Callable[[str], object]) -> Run:
    memory = []

    def finish(_: object) -> str:
        memory.append(sum(map(shared_megabytes, rig.processes())))
        return FINISHED

    rig.model.will(*(call(f"echo hi {n}") for n in range(WARM_UP + STEPS)), finish)
    began = time.monotonic()
    with start(rig) as person:
        person.wait_for(lambda: memory, 300)
    first, second, *_, last = rig.model.requests[: WARM_UP + STEPS + 1]
    printed = set(re.findall(r"(?<!echo )hi (\d+)", last.everything))
    assert len(printed) == WARM_UP + STEPS, f"some commands did not run; the last gave:\n{last.news}"
    steps = rig.step_times()[WARM_UP : WARM_UP + STEPS]
    return Run((first.arrived - began) * 1e3, (second.arrived - began) * 1e3, steps, memory[0])


def _import_sdk(rig: Rig) -> float:
    began = time.monotonic()
    rig.run_to_end(sys.executable, "-c", "import os, anthropic; os._exit(0)")
    return (time.monotonic() - began) * 1e3
