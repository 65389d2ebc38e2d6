"""What checkpoints cost: `python -m benchmarks.checkpoints [FILES ...]`."""

import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from me.boundary.checkpoints import Checkpoints
from me.store.files import TICK_NS


def populate(workspace: Path, files: int) -> None:
    rng, size = random.Random(0), 0
    for number in range(files):
        folder = workspace / f"package{number // 500}" / f"module{number // 10}"
        folder.mkdir(parents=True, exist_ok=True)
        lines = (f"value_{rng.randrange(10**6)} = compute({line})\n" for line in range(rng.randint(10, 250)))
        size += (folder / f"source{number}.py").write_text("".join(lines))
    print(f"{files:,} files, {size / 2**20:.1f} MB")
    subprocess.run(["git", "init", "-q", workspace], check=True)
    time.sleep(TICK_NS / 1e9)  # Files younger than this are read again by every scan.


def milliseconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def longest_stall(action: Callable[[], object]) -> float:
    """How long another thread has to wait at worst, in ms, while `action` runs."""
    worker, longest = threading.Thread(target=action), 0.0
    worker.start()
    while worker.is_alive():
        longest = max(longest, milliseconds(time.sleep, 0.001) - 1)
    return longest


def steps(checkpoints: Checkpoints, workspace: Path, agent: str, count: int) -> str:
    costs = []
    for step in range(count):
        cost = milliseconds(checkpoints.before, agent, step, step)
        (workspace / "package0/module0/source0.py").write_text(f"{agent} = {step}\n" * 200)
        costs.append(cost + milliseconds(checkpoints.after, agent, step))
    return f"median {statistics.median(costs):.2f} ms, p95 {sorted(costs)[int(count * 0.95)]:.2f} ms"


def measure(folder: Path) -> None:
    workspace, store = folder / "work", folder / "store"
    resident, start, cpu = psutil.Process().memory_info().rss, time.perf_counter(), time.process_time()
    checkpoints = Checkpoints(store, workspace)
    stall = longest_stall(checkpoints.prepare)
    print(f"  first scan: {time.perf_counter() - start:.2f} s ({time.process_time() - cpu:.2f} s of CPU)")
    print(f"  longest wait of another thread: {stall:.0f} ms")
    print(f"  resident growth: {(psutil.Process().memory_info().rss - resident) / 2**20:.1f} MB")
    print(f"  step, {checkpoints.scan_reason or 'inotify'}: {steps(checkpoints, workspace, 'watching', 200)}")
    shells = [subprocess.Popen(["sh"], stdin=subprocess.PIPE) for _ in range(4)]
    print(f"  the same with 4 shells open: {steps(checkpoints, workspace, 'shells', 200)}")
    for shell in shells:
        shell.communicate()
    print(f"  preview: {milliseconds(checkpoints.plan_undo, 'shells'):.1f} ms")
    checkpoints.close()
    print(f"  store: {(store / 'checkpoints.db').stat().st_size / 2**20:.0f} MB")

    for watch in (True, False):
        checkpoints = Checkpoints(store, workspace, watch=watch)
        print(f"  later start, {'inotify' if watch else 'scanning'}: {milliseconds(checkpoints.prepare):.0f} ms")
        if not watch:
            print(f"  step, scanning: {steps(checkpoints, workspace, 'scanning', 5)}")
        checkpoints.close()

    cancelled = Checkpoints(folder / "cancelled", workspace)
    threading.Thread(target=cancelled.prepare).start()
    time.sleep(2)
    print(f"  close() 2 s after the first scan began: {milliseconds(cancelled.close):.0f} ms")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or ["5000", "50000"]):
        with tempfile.TemporaryDirectory() as temporary:
            populate(Path(temporary, "work"), count)
            measure(Path(temporary))
