"""A throwaway home, project and model for each program that is measured."""

import atexit
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import psutil
from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks.model import FullModel
from tests.support.model import run
from tests.support.terminal import BIN, Person

SIZE = (140, 45)
MODEL = "claude-sonnet-5-6"
PLACEHOLDER = "Ask me anything"
TASK = "Do the task."
FINISHED = "That is everything."
KEY = "="
"""Typed to time an echo, since nothing else draws it."""


@dataclass(frozen=True)
class Setup:
    mode: str
    files: int
    peers_folder: Path


@dataclass(frozen=True)
class Rig:
    setup: Setup
    home: Path
    project: Path
    model: FullModel

    @property
    def env(self) -> dict[str, str]:
        """Built from nothing, so that no real key or setting reaches a program."""
        return {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(BIN), os.defpath, os.environ["PATH"]]),
            "SHELL": shutil.which("bash") or "bash",
            "LC_ALL": "C.UTF-8",
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.model.url,
        }

    @property
    def flags(self) -> list[str]:
        return ["--mode", self.setup.mode, "--model", MODEL]

    def start(self, argv: Sequence[str | Path], **env: str) -> Person:
        return Person(argv, self.project, self.env | env, SIZE)

    def start_cockpit(self) -> Person:
        return self.start([BIN / "me-tui", *self.flags])

    @contextmanager
    def working_cockpit(self) -> Iterator[Person]:
        """A cockpit that has done one task, so that all is loaded and a pane is open."""
        with self.start_cockpit() as person:
            person.see(PLACEHOLDER)
            self.do_task(person, run("echo ready"))
            yield person

    def do_task(self, person: Person, *replies: object) -> None:
        last_words = f"Task {len(self.model.requests)} is done."
        self.model.will(*replies, last_words)
        person.type(f"{TASK}\n")
        person.see(last_words)

    def run_to_end(self, *argv: str | Path) -> str:
        done = subprocess.run(argv, cwd=self.project, env=self.env, text=True, capture_output=True, timeout=120)
        assert done.returncode == 0, f"{argv[0]} ended with status {done.returncode}:\n{done.stderr}"
        return done.stdout

    def processes(self) -> list[psutil.Process]:
        """All that were started here, also helpers that have left their parent."""
        everyone = psutil.process_iter(["environ"])
        found = {it for it in everyone if (it.info["environ"] or {}).get("HOME") == str(self.home)}
        for parent in list(found):
            with suppress(psutil.NoSuchProcess):
                found.update(parent.children(recursive=True))
        return list(found)

    def step_times(self, first: int = 0) -> list[float]:
        """Milliseconds from each reply's end to the next request."""
        return [(after.arrived - before.answered) * 1e3 for before, after in pairwise(self.model.requests[first:])]


@contextmanager
def fresh_rig(setup: Setup) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="me-bench-") as folder, FullModel() as model:
        rig = Rig(setup, Path(folder, "home"), Path(folder, "project"), model)
        rig.home.mkdir()
        rig.project.mkdir()
        (rig.home / ".bashrc").write_text("PS1='$ '\n")
        (rig.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n")
        if setup.files:
            _fill_repository(rig)
        try:
            yield rig
        finally:
            model.shutdown()
            for helper in rig.processes():  # one lingers for a while after its last user
                with suppress(psutil.NoSuchProcess):
                    helper.kill()


def _fill_repository(rig: Rig) -> None:
    subprocess.run(["cp", "-a", f"{_repository(rig.setup.files)}/.", rig.project], check=True)
    rig.run_to_end("git", "status")  # or its index would be stale
    os.sync()


@cache
def _repository(files: int) -> Path:
    """Real code: the source of the packages that are installed here, as often as it takes."""
    folder, packages = Path(tempfile.mkdtemp(prefix="me-bench-")), Path(psutil.__file__).parents[1]
    atexit.register(shutil.rmtree, folder)
    sources = sorted(packages.rglob("*.py"))
    for n in range(files):
        lap, source = n // len(sources), sources[n % len(sources)]
        (path := folder / f"source_{lap}" / source.relative_to(packages)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"], ["repack", "-d"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True, capture_output=True)
    return folder


def watch(person: Person, seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        person.look(left)


def time_until(person: Person, shown: Callable[[str], bool]) -> float:
    """Milliseconds until the screen's text passes the check."""
    start = time.monotonic()
    person.wait_for(lambda: shown(person.text))
    return (time.monotonic() - start) * 1e3


def cpu_seconds(*processes: psutil.Process) -> float:
    return sum(times.user + times.system for times in (it.cpu_times() for it in processes))


def shared_megabytes(process: psutil.Process) -> float:
    """A page that several processes share is divided among them, so that these figures can be added up."""
    try:
        return process.memory_full_info().pss / 1e6
    except psutil.NoSuchProcess:
        return 0
