"""The pipelines that the files define, and their order."""

import graphlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from me.errors import Problem
from me.store.daemon_schemas import Pipeline, stream_file
from me.store.document import parse
from me.unconscious.folder import Folder

MOST_PIPELINES = 100
CRITICAL = "danger-assessment"
"""By name, so that no pipeline can claim the privilege."""


@dataclass(frozen=True)
class Definition:
    name: str
    path: Path
    pipeline: Pipeline
    upstream: tuple[str, ...] = ()
    """All that it depends on, directly or not, in the order in which they run."""
    fault: str = ""
    """Why it cannot run."""

    @property
    def output(self) -> str:
        return self.pipeline.output or stream_file(self.name.replace(".", "-"))


class Catalogue:
    """An invalid file is reported and left as it is, and its last good version stays in force."""

    def __init__(self, folder: Folder) -> None:
        self.definitions: dict[str, Definition] = {}
        self.problems: list[str] = []
        self._folder = folder
        self._good: dict[Path, Definition] = {}
        self._loaded: object = None

    @property
    def stale(self) -> bool:
        return self._stamp() != self._loaded

    def load(self) -> None:
        """Blocks."""
        self._loaded = self._stamp()
        paths = sorted(it for it in self._folder.pipelines.glob("[!.]*") if it.suffix.lower() == ".json")
        problems = [f"Only the first {MOST_PIPELINES} pipelines run. Delete some."] * (len(paths) > MOST_PIPELINES)
        found: dict[str, Definition] = {}
        for path in paths[:MOST_PIPELINES]:
            try:
                self._good[path] = _read(path)
            except Problem as problem:
                problems.append(str(problem))
            if (it := self._good.get(path)) and found.setdefault(it.name, it) is not it:
                problems.append(f"{path} has the name {it.name}, as {found[it.name].path.name} does. Change one.")
        self.definitions, self.problems = self._checked(found), problems

    def _stamp(self) -> object:
        try:
            with os.scandir(self._folder.pipelines) as entries:
                files = {(it.name, it.stat(follow_symlinks=False).st_ctime_ns) for it in entries}
        except OSError:
            files = set()
        return files, list(self._folder.groups.value.groups)

    def _checked(self, found: dict[str, Definition]) -> dict[str, Definition]:
        groups, faults = self._folder.groups.value.groups, {}
        writers: dict[str, str] = {}
        for name, it in found.items():
            if missing := [other for other in it.pipeline.depends_on if other not in found]:
                faults[name] = f"It depends on {missing[0]}, and there is no such pipeline."
            if it.pipeline.group not in groups:
                faults[name] = f"There is no group {it.pipeline.group!r}. Choose one of: {', '.join(groups)}."
            if writers.setdefault(it.output, name) != name:
                faults[name] = f"{writers[it.output]} writes {it.output} too. Give it another output."
        before = {name: {*it.pipeline.depends_on} & found.keys() for name, it in found.items()}
        for name, it in found.items():
            for fed in found.keys() & it.pipeline.feeds_into:
                before[fed].add(name)
        while True:
            try:
                order = list(graphlib.TopologicalSorter(before).static_order())
                break
            except graphlib.CycleError as error:
                for name in (cycle := error.args[1]):
                    faults[name], before[name] = f"Its dependencies form a cycle: {' → '.join(cycle)}.", set()
        needs: dict[str, set[str]] = {}
        for name in order:
            direct = before[name] & {*found[name].pipeline.depends_on}
            needs[name] = direct.union(*(needs[it] for it in direct))
        upstream = {name: tuple(it for it in order if it in needs[name]) for name in order}
        return {name: replace(found[name], upstream=upstream[name], fault=faults.get(name, "")) for name in order}


def _read(path: Path) -> Definition:
    try:
        pipeline = parse(Pipeline, path.read_bytes() if path.is_file() else b"", path)
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}.") from None
    return Definition(pipeline.name or path.stem, path, pipeline)
