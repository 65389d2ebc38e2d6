"""`python -m benchmarks.endurance`: what grows over 10,000 steps of one `me run` with default settings."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import click
import psutil

from benchmarks.figures import HEADING, Figure, hardware
from benchmarks.network import enter_loopback_only
from benchmarks.rig import FINISHED, TASK, Rig, Setup, cpu_seconds, fresh_rig
from tests.faults.long_work import call_at
from tests.support.model import Request
from tests.support.terminal import BIN

WINDOW = 50
"""Steps between two samples. CPU time is counted in ticks of 10 ms, too coarse for one step."""
FIRST = 10


@dataclass(frozen=True)
class Sample:
    step: int
    cpu_ms: float
    megabytes: float
    threads: int
    descriptors: int
    request_kb: float


def disk_kb(folder: Path) -> int:
    return int(subprocess.run(["du", "-sk", folder], capture_output=True).stdout.split()[0])


def work(rig: Rig, steps: int) -> tuple[list[Sample], list[int]]:
    """The samples, and the home's size after each quarter of the steps."""
    samples: list[Sample] = []
    disk: list[int] = []
    numbers = iter(range(steps + FIRST + 1))

    def reply(request: Request) -> object:
        step = next(numbers)
        rig.model.requests.clear()  # each holds the whole history
        if step % WINDOW == FIRST:
            usage = cpu_seconds(agent) * 1e3, agent.memory_info().rss / 1e6, agent.num_threads(), agent.num_fds()
            samples.append(Sample(step, *usage, request.size / 1e3))
            print(samples[-1], file=sys.stderr)
        if step % (steps // 4) == FIRST:
            disk.append(disk_kb(rig.home / ".me"))
        return FINISHED if step == steps + FIRST else call_at(step)

    rig.model.will(*[reply] * (steps + FIRST + 1))
    argv = [BIN / "me", "run", *rig.flags, "--max-cost", "1000000", TASK]
    with (rig.home / "progress").open("w+") as progress:
        agent = psutil.Popen(
            argv, cwd=rig.project, env=rig.env, stdin=subprocess.DEVNULL, stdout=progress, stderr=progress
        )
        try:
            assert agent.wait() == 0, Path(progress.name).read_text()[-2000:]
        finally:
            if agent.is_running():
                agent.terminate()
    return samples, disk


def figures(samples: list[Sample], disk: list[int], steps: int) -> Iterator[Figure]:
    windows = {before.step: (after.cpu_ms - before.cpu_ms) / WINDOW for before, after in pairwise(samples)}
    yield Figure(f"CPU of a step, from step {FIRST}", windows[FIRST])
    for start in sorted({min(1_000, steps), steps}):
        step = start + FIRST - WINDOW
        size = next(it.request_kb for it in samples if it.step == step)
        target = windows[FIRST] + 10 if start <= 1_000 else None
        yield Figure(f"CPU of a step, near step {start:,}", windows[step], "ms", target, f"a request of {size:,.0f} KB")
    yield Figure(
        "CPU of a step, over all", statistics.mean(windows.values()), note=f"worst {max(windows.values()):.0f} ms"
    )
    earlier, later = samples[: len(samples) // 2], samples[len(samples) // 2 :]
    for name, unit, slack in (("megabytes", "MB", 10), ("threads", "threads", 2), ("descriptors", "descriptors", 4)):
        before, after = (max(getattr(it, name) for it in half) for half in (earlier, later))
        yield Figure(f"Most {name} in the second half", after, unit, before + slack, f"{before:.0f} in the first")
    before, after = ((disk[n + 2] - disk[n]) / (steps // 2) for n in (0, 2))
    yield Figure("Disk for a step in the second half", after, "KB", before * 1.2, f"{before:.1f} KB in the first")


@click.command()
@click.option("--steps", type=click.IntRange(min=4 * WINDOW), default=10_000, show_default=True)
def main(steps: int) -> None:
    """Samples go to standard error. The status is 1 if a target is missed."""
    enter_loopback_only()
    steps -= steps % (4 * WINDOW)
    print(f"{hardware()}. Load average at the start: {os.getloadavg()[0]:.1f}.\n\n{HEADING}", flush=True)
    with fresh_rig(Setup("default", 100, Path())) as rig:
        found = list(figures(*work(rig, steps), steps))
    print("\n".join(figure.row() for figure in found))
    sys.exit(any(figure.missed for figure in found))


if __name__ == "__main__":
    main()
