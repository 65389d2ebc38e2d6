"""Every command that looks at an agent, in a home of the usual size and in one of ten times that."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.lived_in import live_in
from benchmarks.rig import Rig, Setup, fresh_rig
from tests.support.terminal import BIN

LISTINGS = (
    "--help, agents, body, briefing, daemon journal, daemon list, forecast list, held, layers, library list, mcp list, "
    "memory runs, model list, orders list, oss topics, peers list, permissions, skills, status, steps, theme list, "
    "tools, workflows"
)
OTHERS = (
    "steps 250, steps 250 --sent, replay 200 250, diff, gc, gate ls, memory stats, memory search port, "
    "orders show tests"
)
ROUNDS = 5


def commands(setup: Setup) -> Iterator[Figure]:
    targets = dict.fromkeys(LISTINGS.split(", "), 200) | dict.fromkeys(OTHERS.split(", "))
    with fresh_rig(setup) as usual, fresh_rig(setup) as large:
        live_in(usual, 1)
        live_in(large, 10)
        for command, target in targets.items():
            note = f"{_time(large, command):.0f} ms at ten times the size"
            yield Figure(f"`me {command}`", _time(usual, command), "ms", target, note)


def _time(rig: Rig, command: str) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.monotonic()
        rig.run_to_end(BIN / "me", *command.split())
        times.append((time.monotonic() - start) * 1e3)
    return median(times)
