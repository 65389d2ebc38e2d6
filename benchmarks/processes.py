"""The memory of everything that a cockpit keeps running."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.lived_in import live_in
from benchmarks.rig import Rig, Setup, fresh_rig, shared_megabytes, watch
from tests.support.terminal import BIN


def memory(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig:
        yield _after_a_task(rig, "a new agent")
    with fresh_rig(setup) as rig:
        live_in(rig, 1)
        rig.run_to_end(BIN / "me", "memory", "reindex")
        yield _after_a_task(rig, "an agent with 100 notes")


def _after_a_task(rig: Rig, whose: str) -> Figure:
    with rig.working_cockpit() as person:
        watch(person, 3)
        sizes = sorted(((shared_megabytes(it), it.name()) for it in rig.processes()), reverse=True)
    note = ", ".join(f"{name} {size:.0f}" for size, name in sizes)
    return Figure(f"All processes after a task: {whose}", sum(size for size, _ in sizes), "MB", note=note)
