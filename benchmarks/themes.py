"""`python -m benchmarks.themes`: a theme switch and a regained focus, in a real pty with 5,000 steps shown."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psutil
from rich.color import Color

from benchmarks.figures import HEADING, Figure, hardware, p95
from benchmarks.long_cockpit import STEPS
from benchmarks.rig import KEY, Setup, cpu_seconds, fresh_rig, time_until, watch
from me.themes.catalogue import built_in
from tests.support.terminal import Person

ROUNDS = 20
THEMES = ("paper", "blood-orange", "quantum", "void", "glacier", "moss", "blueprint", "terminal-green", "high-contrast")
"""A theme's first wearing is its slowest."""
BLUR, FOCUS = "\x1b[O", "\x1b[I"


def themes(setup: Setup) -> Iterator[Figure]:
    program = [sys.executable, Path(__file__).with_name("long_cockpit.py")]
    with fresh_rig(setup) as rig, rig.start([*program, *rig.flags]) as person:
        person.see(f"total_{STEPS}")
        watch(person, 8)  # the SDK loads meanwhile
        yield _measure("A theme switch", 150, person, _switch)
        yield _measure("Regaining focus, to an echoed key", 50, person, _refocus)


def _measure(name: str, target: float, person: Person, once) -> Figure:
    process = psutil.Process(person.process.pid)
    times, cpu = zip(*(once(person, n, partial(cpu_seconds, process)) for n in range(ROUNDS)), strict=True)
    note = f"p95 of {ROUNDS}, with {STEPS:,} steps; {sum(cpu) / ROUNDS * 1e3:.0f} ms of CPU each"
    return Figure(name, p95(times), "ms", target, note)


def _switch(person: Person, n: int, cpu) -> tuple[float, float]:
    theme = built_in(THEMES[n % len(THEMES)])
    person.type(f"/theme {theme.name}")
    person.see(f"/theme {theme.name}")
    watch(person, 0.2)
    before, start = cpu(), time.monotonic()
    person.type("\n")
    ground, rows = tuple(Color.parse(theme.background).get_truecolor()), range(1, person.screen.size[1] - 1)
    person.wait_for(lambda: all(person.screen.runs(row)[0].look.background == ground for row in rows))
    taken = (time.monotonic() - start) * 1e3
    watch(person, 0.3)
    return taken, cpu() - before


def _refocus(person: Person, n: int, cpu) -> tuple[float, float]:
    person.type(BLUR)
    watch(person, 0.1)
    before = cpu()
    person.type(FOCUS + KEY)
    taken = time_until(person, lambda text: KEY * (n + 1) in text)
    watch(person, 0.1)
    return taken, cpu() - before


if __name__ == "__main__":
    print(f"{hardware()}.\n\n{HEADING}")
    for figure in themes(Setup("default", 0, Path())):
        print(figure.row())
