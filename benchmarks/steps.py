"""What the agent's own machinery adds to the model's time."""

import re
import shutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

from benchmarks.figures import Figure, median_of
from benchmarks.peers import PEERS, Peer
from benchmarks.rig import FINISHED, PLACEHOLDER, TASK, Rig, Setup, fresh_rig, time_until, watch
from tests.support.model import run, send
from tests.support.terminal import BIN, Person

STEPS = 30
WARM_UP = 2
"""The first steps start the shell, and are left out for every program."""
ACTIONS = 20
INTERRUPTS = 7


def step(setup: Setup) -> Iterator[Figure]:
    peers = {peer: _peer_step(setup, peer) for peer in PEERS}
    yield from peers.values()
    limits = [
        (figure.value * peer.allowance, f"target is {peer.allowance:g}× {peer.name}")
        for peer, figure in peers.items()
        if figure.value
    ]
    target, why = min(limits, default=(None, "no peer to set a target by"))
    with fresh_rig(setup) as rig, rig.start_cockpit() as person:
        _script_echoes(rig, run)
        person.see(PLACEHOLDER)
        person.type(f"{TASK}\n")
        person.see(FINISHED)
        yield median_of("Step: me-tui, cockpit live", _echo_times(rig), target, why)
    with fresh_rig(setup) as rig:
        _script_echoes(rig, run)
        rig.run_to_end(BIN / "me", "run", *rig.flags, TASK)
        yield median_of("Step: `me run`, headless", _echo_times(rig))


def _peer_step(setup: Setup, peer: Peer) -> Figure:
    name = f"Step: {peer.name} {peer.version}"
    if reason := peer.why_not(setup.peers_folder):
        return Figure(name, None, note=reason)
    with fresh_rig(setup) as rig:
        _script_echoes(rig, peer.call)
        with peer.start(rig, peer.program(setup.peers_folder)) as person:
            person.wait_for(lambda: not rig.model.replies, 300)
        return median_of(name, _echo_times(rig))


def _script_echoes(rig: Rig, call: Callable[[str], object]) -> None:
    rig.model.will(*(call(f"echo hi {n}") for n in range(WARM_UP + STEPS)), FINISHED)


def _echo_times(rig: Rig) -> list[float]:
    printed = set(re.findall(r"(?<!echo )hi (\d+)", rig.model.requests[-1].everything))
    assert len(printed) == WARM_UP + STEPS, f"some commands did not run; the last gave:\n{rig.model.requests[-1].news}"
    return rig.step_times()[WARM_UP : WARM_UP + STEPS]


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
