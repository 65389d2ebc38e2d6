"""What eight daemons, generating on a real GGUF model, take from the cockpit."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil

from benchmarks import beside
from benchmarks.figures import Figure, median_of
from benchmarks.local import DUTIES, MOST_TOKENS
from benchmarks.panes import echo_figure
from benchmarks.rig import Rig, Setup, cpu_seconds, fresh_rig
from me.cortex.local.checks import runtime_installed
from me.cortex.local.client import FOLDER
from me.store.home import Home
from me.unconscious.folder import Folder
from tests.support.gguf_model import smollm
from tests.support.model import run

CONDITION = "eight daemons generating"
ECHO_TARGET = 16
LINE_SECONDS = 0.25
PLENTY = 10**9


def daemons(setup: Setup) -> Iterator[Figure]:
    if not runtime_installed():
        yield Figure(CONDITION.capitalize(), None, note="needs the extra `local`")
        return
    try:
        model = smollm()
    except OSError:
        yield Figure(CONDITION.capitalize(), None, note="needs the model, which `python -m benchmarks.local` fetches")
        return
    yield (alone := next(it for it in beside.step(setup) if it.name == f"Step: {beside.COCKPIT}"))
    with fresh_rig(setup) as rig:
        folder = _furnish(rig, model)

        def runs() -> list[int]:
            return [it.runs for it in folder.status.value.daemons.values()]

        with _growing(rig.project / "work.log"), rig.working_cockpit() as person:
            person.wait_for(lambda: sum(map(bool, runs())) == len(DUTIES), 300)
            helper = psutil.Process(int((rig.home / ".me" / FOLDER / "pid").read_text()))
            began, cpu, before, first = time.monotonic(), cpu_seconds(helper), sum(runs()), len(rig.model.requests)
            rig.do_task(person, *(run(f"echo hi {n}") for n in range(beside.STEPS)))
            yield median_of(f"Step: me-tui, {CONDITION}", rig.step_times(first), alone.target)
            yield echo_figure(f"prompt box, {CONDITION}", person, ECHO_TARGET)
            person.press("ctrl+n")
            person.see("all other keys go to the pane")
            yield echo_figure(f"held pane, {CONDITION}", person, ECHO_TARGET)
            share = (cpu_seconds(helper) - cpu) / (time.monotonic() - began)
            note = f"of one core; {sum(runs()) - before} runs ended"
            yield Figure("The local model meanwhile: CPU", share * 100, "%", note=note)


def _furnish(rig: Rig, model: Path) -> Folder:
    """Eight in place of the shipped ones, with tokens that never run out."""
    home = Home(rig.home / ".me")
    folder = Folder(home.find_or_create(rig.project).path)
    home.settings.update(lambda it: setattr(it, "local_model", str(model)))
    folder.furnish()
    for shipped in folder.pipelines.iterdir():
        shipped.unlink()
    budget = {"max_tokens_per_step": PLENTY, "max_tokens_per_hour": PLENTY}
    folder.groups.path.write_text(json.dumps({"groups": {"perception": {"budget": budget}}}))
    reading = {"sources": [{"path": "work.log", "mode": "tail", "lines": 8}], "trigger": "continuous"}
    for name, duty in DUTIES.items():
        pipeline = {"prompt": duty, "max_tokens": MOST_TOKENS, **reading}
        (folder.pipelines / f"{name}.json").write_text(json.dumps(pipeline))
    return folder


@contextmanager
def _growing(log: Path) -> Iterator[None]:
    """So that a daemon has news whenever it finishes."""
    ended = threading.Event()

    def write() -> None:
        with log.open("w", buffering=1) as file:
            for number in count():
                file.write(f"FAILED test_order_{number}\n")
                if ended.wait(LINE_SECONDS):
                    return

    (writer := threading.Thread(target=write)).start()
    try:
        yield
    finally:
        ended.set()
        writer.join()
