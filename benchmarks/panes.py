"""How the cockpit bears typing, floods of output, and having nothing to do."""

import random
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.figures import Figure, p95
from benchmarks.rig import KEY, TASK, Rig, Setup, cpu_seconds, fresh_rig, time_until, watch
from tests.support.model import run
from tests.support.terminal import Person

KEYS = 100
LOG_BYTES = 50_000_000
LOG_END = "end of the log"
CAT_SECONDS = 300
IDLE_SECONDS = 15


def echo(setup: Setup) -> Iterator[Figure]:
    for condition, target in (("idle", 16), ("beside `yes`", 50)):
        with fresh_rig(setup) as rig, rig.working_cockpit() as person:
            if flooding := condition != "idle":
                rig.do_task(person, run("yes", timeout=0.2))
            yield echo_figure(f"prompt box, {condition}", person, target)
            person.press("ctrl+n")
            person.see("all other keys go to the pane")
            yield echo_figure(f"held pane, {condition}", person, target)
            running = [it.name() for it in psutil.Process(person.process.pid).children(recursive=True)]
            assert flooding == ("yes" in running), "the flood did not last"


def echo_figure(where: str, person: Person, target: float) -> Figure:
    pauses, times = random.Random(0), []
    watch(person, 1)
    for _ in range(KEYS):
        before = person.text.count(KEY)
        person.type(KEY)
        times.append(time_until(person, lambda text, before=before: text.count(KEY) > before))
        watch(person, pauses.uniform(0.02, 0.08))  # uneven, so that keys fall anywhere in a frame
    note = f"{KEYS} keys, median {sorted(times)[KEYS // 2]:.1f} ms, worst {max(times):.0f} ms"
    return Figure(f"Key echo, p95: {where}", p95(times), "ms", target, note)


def cat(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig:
        _write_log(rig.project / "big.log")
        with rig.working_cockpit() as person:
            rig.do_task(person, run("stty size"))
            rows, columns = map(int, rig.model.requests[-1].result.split()[-2:])
            yield (tmux := _cat_in_tmux(rig, columns, rows))
            watch(person, 1)
            cockpit = psutil.Process(person.process.pid)
            memory, cpu, start = [cockpit.memory_info().rss], cpu_seconds(cockpit), time.monotonic()

            def ended() -> bool:
                memory.append(cockpit.memory_info().rss)
                return not rig.model.replies

            rig.model.will(run("cat big.log", timeout=CAT_SECONDS), "Read.")
            person.type(f"{TASK}\n")
            person.wait_for(ended, CAT_SECONDS)
            person.see(LOG_END)
            note = f"{time.monotonic() - start:.1f} s by the clock; target is half of tmux's"
            yield Figure(
                "`cat` of 50 MB, CPU: me-tui", cpu_seconds(cockpit) - cpu, "s", tmux.value and tmux.value / 2, note
            )
            yield Figure("`cat` of 50 MB, peak memory growth: me-tui", (max(memory) - memory[0]) / 1e6, "MB")


def _cat_in_tmux(rig: Rig, columns: int, rows: int) -> Figure:
    name = "`cat` of 50 MB, CPU: tmux"
    if not shutil.which("tmux"):
        return Figure(name, None, note="needs tmux")
    tmux = ["tmux", "-S", str(rig.home / "tmux.socket"), "-f", "/dev/null"]
    with_status_line = (columns, rows + 1)
    with Person([*tmux, "new-session", "bash"], rig.project, rig.env, with_status_line) as person:
        person.see("$")
        try:
            server = psutil.Process(int(rig.run_to_end(*tmux, "display-message", "-p", "#{pid}")))
            both = (server, psutil.Process(person.process.pid))
            cpu, start = cpu_seconds(*both), time.monotonic()
            person.type("cat big.log\n")
            person.see(LOG_END, CAT_SECONDS)
            note = f"{time.monotonic() - start:.1f} s by the clock; server and client; both panes {columns}×{rows}"
            return Figure(name, cpu_seconds(*both) - cpu, "s", note=note)
        finally:
            rig.run_to_end(*tmux, "kill-server")


def _write_log(path: Path) -> None:
    chance = random.Random(0)
    levels = ("\x1b[32mINFO", "\x1b[32mINFO", "\x1b[36mDEBUG", "\x1b[33mWARN", "\x1b[1;31mERROR")
    words = ("request", "served", "cache", "miss", "worker", "retry", "queue", "flushed", "/api/orders", "timeout")
    with path.open("w") as log:
        written = 0
        while written < LOG_BYTES:
            message = " ".join(chance.choices(words, k=chance.randint(3, 12)))
            written += log.write(f"\x1b[2m{written / 1e3:012.3f}\x1b[0m {chance.choice(levels)}\x1b[0m {message}\n")
        log.write(f"{LOG_END}\n")


def idle(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig, rig.working_cockpit() as person:
        watch(person, 2)
        cockpit = psutil.Process(person.process.pid)
        cpu = cpu_seconds(cockpit)
        watch(person, IDLE_SECONDS)
        share = (cpu_seconds(cockpit) - cpu) / IDLE_SECONDS
        yield Figure("Idle after a task: CPU", share * 100, "%", 0.5, f"of one core, over {IDLE_SECONDS} s")
        yield Figure("Idle after a task: resident memory", cockpit.memory_info().rss / 1e6, "MB", 130)
