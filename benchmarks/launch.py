"""How soon the cockpit opens."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, median_of
from benchmarks.rig import KEY, PLACEHOLDER, Setup, fresh_rig
from tests.support.terminal import Person

ROUNDS = 9


def launch(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig:
        start_bare = partial(rig.start, [sys.executable, Path(__file__).with_name("bare_app.py")])
        rounds = [(_time_to_echo(start_bare), _time_to_echo(rig.start_cockpit)) for _ in range(ROUNDS + 1)]
    bare_times, cockpit_times = zip(*rounds[1:], strict=True)  # the first round fills the caches
    yield (bare := median_of("Launch to an echoed key: bare Textual app", bare_times))
    yield median_of("Launch to an echoed key: me-tui", cockpit_times, 2 * bare.value, "target is 2× the bare app")


def _time_to_echo(start_program: Callable[[], Person]) -> float:
    start = time.monotonic()
    with start_program() as person:
        person.see(PLACEHOLDER)  # before this, the echo could be the kernel's
        person.type(KEY)
        person.see(KEY)
        return (time.monotonic() - start) * 1e3
