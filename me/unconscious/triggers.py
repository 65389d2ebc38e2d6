"""Wakes each daemon when its trigger fires."""

import glob
import os
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from me.kernel.events import Event, Located, RunEnded, StepStarted
from me.senses.excerpts import expand, folders_of
from me.store.daemon_schemas import stream_file
from me.unconscious.daemon import Daemon
from me.unconscious.prompting import BODY_FILES, VARIABLE

FOLLOW_FILES = ("on_change", "continuous")
MOST_FOLDERS = 200


class Triggers:
    def __init__(self, daemons: Mapping[str, Daemon], places: dict[str, str], next_step: Callable[[], None]) -> None:
        self.rewired: Callable[[], None] = lambda: None
        self._daemons = daemons
        self._places = places
        self._next_step = next_step
        self._patterns: dict[Daemon, list[str]] = {}
        self._folders: set[Path] = set()
        self._working = False

    def folders(self) -> set[Path]:
        return self._folders

    def rewire(self) -> None:
        following = (
            it for it in self._daemons.values() if it.up and it.definition.pipeline.trigger.mode in FOLLOW_FILES
        )
        self._patterns = {daemon: self._reads(daemon) for daemon in following}
        patterns = [pattern for its in self._patterns.values() for pattern in its]
        matching = (islice(glob.iglob(f"{os.path.dirname(it)}/"), MOST_FOLDERS) for it in patterns)
        self._folders = folders_of(patterns) | {Path(folder) for folders in matching for folder in folders}
        self.rewired()

    def changed(self, paths: set[Path]) -> None:
        if not self._folders or not (
            paths := {it for it in paths if it.parent in self._folders or it in self._folders}
        ):
            return
        if any(path.is_dir() or path in self._folders for path in paths):
            self.rewire()
        for daemon, patterns in self._patterns.items():
            if touched := [path for path in paths if any(_leads_to(path, it) for it in patterns)]:
                if not all(map(self._is_a_daemons_work, touched)):
                    self.news()
                daemon.wake(settling=daemon.definition.pipeline.trigger.mode == "on_change")

    def follow(self, event: Event) -> None:
        if isinstance(event, StepStarted | RunEnded):
            self._working = isinstance(event, StepStarted)
            self._refresh(new_step=self._working)
            for daemon in self._daemons.values():
                mode = daemon.definition.pipeline.trigger.mode
                if self._working:
                    daemon.count_step()
                if mode == "continuous" or (mode == "on_idle" and not self._working):
                    daemon.wake(settling=mode == "on_idle")
                elif mode == "on_idle":
                    daemon.doze()
        elif isinstance(event, Located) and event.transport in ("local", "tmux") and event.cwd != self._places["cwd"]:
            self._places["cwd"] = event.cwd
            before = self._patterns
            self.rewire()
            for daemon in (it for it, patterns in self._patterns.items() if patterns != before.get(it)):
                daemon.wake(settling=True)

    def news(self) -> None:
        """Something has happened that no daemon did. While the agent is idle, it counts as a step for the budgets."""
        self._refresh(new_step=not self._working)

    def _refresh(self, *, new_step: bool) -> None:
        if new_step:
            self._next_step()
        for daemon in self._daemons.values():
            daemon.turns_without_news = 0
            if new_step and daemon.waits_for_a_step:
                daemon.wake()

    def _is_a_daemons_work(self, path: Path) -> bool:
        body = Path(self._places["body"])
        return path.is_relative_to(body / "unconscious") or path.is_relative_to(body / "perception")

    def _reads(self, daemon: Daemon) -> list[str]:
        pipeline = daemon.definition.pipeline
        sources = [source.path for source in pipeline.sources]
        for root, _, rest in (variable.partition(".") for variable in VARIABLE.findall(pipeline.prompt)):
            name = rest.partition(".")[0]
            files = {
                "streams": f"{{streams}}/{stream_file(rest)}",
                "body": f"{{body}}/{BODY_FILES.get(name, name)}.json",
                "focus": "{body}/perception/focus.json",
            }
            sources += [files[root]] if root in files else []
        return [pattern for source in sources for pattern in expand(source, self._places)]


def _leads_to(path: Path, pattern: str) -> bool:
    """Whether it matches, or is a folder on the way to a match."""
    wanted = Path(os.path.normpath(pattern)).parts
    return len(path.parts) <= len(wanted) and all(map(fnmatchcase, path.parts, wanted))
