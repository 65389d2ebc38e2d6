"""What the agent's own machinery adds to the model's time."""

import shutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

from benchmarks.figures import Figure, median_of
from benchmarks.rig import FINISHED, TASK, Rig, Setup, fresh_rig, time_until, watch
from tests.support.model import run, send
from tests.support.terminal import Person

ACTIONS = 20
INTERRUPTS = 7


def actions(setup: Setup) -> Iterator[Figure]:
    yield _action(setup, "Python REPL", "python -q", lambda n: send(f"{n} + 7000\n"))
    if shutil.which("vim"):
        yield _action(setup, "vim", "vim -u NONE -N -n notes.txt", lambda n: send(f"o{n + 7000}", "escape"))
    else:
        yield Figure("An action in vim", None, note="needs vim")


def _action(setup: Setup, program: str, command: str, action: Callable[[int], object]) -> Figure:
    with fresh_rig(setup) as rig, rig.working_cockpit() as person:
        first = len(rig.model.requests) + 1
        rig.do_task(person, run(command), *map(action, range(ACTIONS)))
        for n, request in enumerate(rig.model.requests[first + 1 :]):
            assert str(n + 7000) in request.result, f"action {n} returned before its effect:\n{request.result}"
        return median_of(f"An action in {program}", rig.step_times(first), 100)


def request(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(replace(setup, files=0)) as rig, rig.working_cockpit():
        size = rig.model.requests[0].size
    yield Figure("First request, in an empty project", size / 1e3, "KB", 14, f"{size:,} bytes")


def interrupt(setup: Setup) -> Iterator[Figure]:
    released = threading.Event()

    def think_until_released(_: object) -> str:
        released.wait()
        return FINISHED

    try:
        for doing, reply in (
            ("the model thinks", lambda: think_until_released),
            ("a command runs", lambda: run("sleep 60")),
        ):
            with fresh_rig(setup) as rig, rig.working_cockpit() as person:
                times = [_time_interrupt(rig, person, reply()) for _ in range(INTERRUPTS)]
            yield median_of(f'Escape to "Interrupted" while {doing}', times, 100)
    finally:
        released.set()


def _time_interrupt(rig: Rig, person: Person, reply: object) -> float:
    rig.model.will(reply)
    person.type(f"{TASK}\n")
    person.wait_for(lambda: not rig.model.replies)
    watch(person, 0.4)
    person.press("escape")
    elapsed = time_until(person, lambda text: "Interrupted" in text.rpartition(TASK)[2])
    watch(person, 0.2)
    return elapsed
