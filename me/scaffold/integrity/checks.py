"""The runs of tests, builds and linters: how each ended, and whether a file has changed since."""

import itertools
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from me.boundary.checkpoints.coverage import FOLDER_GAPS, is_generated
from me.kernel.actions import Call
from me.kernel.events import Perceived, ToolFinished
from me.limbs.statuses import failing_status
from me.scaffold.integrity.evidence import TERMINAL_TOOLS, Deed
from me.scaffold.runners import (
    EDITS,
    FAILED,
    ONLY_SHOWS,
    PASSED,
    RUNS,
    RUNS_NOTHING,
    SELECTS,
    Kind,
    is_edit,
    kinds_of,
    programs_in,
    went_well,
)

MOST_LOOKED_AT, READ_END = 20_000, 6_000
WATCHING = re.compile(r"(?i)(?:waiting|watching) for (?:file )?changes|Watch Usage")
STATUS = re.compile(r"exit (\d+)(?: \(pipeline: ([\d |]+)\))?")
LATE_END = re.compile(rf"^\[pane ([^\]]+)\]\s.* ended: ({STATUS.pattern})", re.MULTILINE)
CODE = re.compile(r"\.(?:pyi?|[cm]?[jt]sx?|vue|rs|go|[ch]|cc|[ch]pp|java|kt|scala|swift|rb|php|cs|exs?|hs|lua|zig|sh)$")
NO_SOURCE = re.compile(
    r"\.(?:md|rst|adoc|log|out|png|svg|tmp|bak|orig|pyc|db|sqlite3?|pid)$|(?<!requirements)(?<!CMakeLists)\.txt$"
    r"|(?:^|/)(?:LICENSE|README|CHANGELOG|\.gitignore|\.coverage|coverage\.\w+|htmlcov|\.git|dist|build|target"
    r"|\.\w+_cache|__pycache__)(?:/|$)"
)


@dataclass
class Run:
    kind: Kind
    command: str
    step: int
    when: float
    passed: bool
    output: str
    outdated: str = ""
    """The first change since."""

    @property
    def line(self) -> str:
        """The one that best shows how it ended."""
        lines = self.output.strip().split("\n")
        return next((it for it in reversed(lines) if PASSED[self.kind].search(it)), lines[0]).strip()[:300]

    @property
    def is_partial(self) -> bool:
        return any(SELECTS.search(it) for it in programs_in(self.command) if RUNS["test"].match(it))


class Checks:
    def __init__(self, workspace: Path, deeds: Iterable[Deed]) -> None:
        self.runs: list[Run] = []
        self.unfinished: dict[str, tuple[str, str]] = {}
        """By pane, the command that is running, and the first change since it began."""
        self._workspace = workspace
        self._pane, self._step = "main", 0
        self._touched: dict[str, None] = {}
        self._created: set[str] = set()
        for deed in deeds:
            self._follow(deed)

    def outdated(self, run: Run) -> str:
        """Also by the operator or an undo."""
        return run.outdated or next((f"{path} changed" for path, when in self._modified if when > run.when), "")

    def _follow(self, deed: Deed) -> None:
        call, event, changed, self._step = deed.call, deed.event, deed.changed, deed.step
        if isinstance(event, Perceived):
            for end in LATE_END.finditer(event.text):
                self._end(end[1], end[2], event.text[end.start() :].partition("\n[")[0], deed.when)
        elif event is None:
            self._edited(changed)
        else:
            if isinstance(path := call.arguments.get("path"), str) and not event.failed:
                changed = [os.path.relpath(self._workspace / path, self._workspace)]
                self._touched[changed[0]] = None
                self._created.update(changed if event.text.startswith("Created ") else ())
            if event.changed_files and is_edit(call):
                self._edited(changed)
            if call.name in TERMINAL_TOOLS:
                self._saw(call, event, deed.when)

    @cached_property
    def _modified(self) -> list[tuple[str, float]]:
        """Code, and whatever else the agent has read or written. Other files may be what a run leaves behind."""
        code = filter(CODE.search, itertools.islice(self._files(), MOST_LOOKED_AT))
        found = []
        for path in filter(self._is_source, [*self._touched, *code]):
            with suppress(OSError, ValueError):
                found.append((path, (self._workspace / path).stat().st_mtime))
        return [(path, when) for path, when in found if when <= time.time()]

    def _files(self) -> Iterator[str]:
        for folder, folders, names in os.walk(os.fsencode(self._workspace)):
            if is_generated(folder, [*folders, *names]):
                folders.clear()
                continue
            folders[:] = [it for it in folders if it not in FOLDER_GAPS and not it.startswith(b".")]
            within = os.path.relpath(os.fsdecode(folder), self._workspace)
            yield from (os.path.normpath(os.path.join(within, os.fsdecode(name))) for name in names)

    def _is_source(self, path: str) -> bool:
        return not path.startswith("../") and not NO_SOURCE.search(path) and not os.path.isdir(self._workspace / path)

    def _edited(self, paths: Iterable[str] | None) -> None:
        # A scratch file that the agent made and has now removed leaves the project as it was tested.
        kept = (it for it in paths or () if it not in self._created or os.path.lexists(self._workspace / it))
        if what := "files" if paths is None else next(filter(self._is_source, kept), ""):
            change = f"{what} changed in step {self._step}"
            for run in self.runs:
                run.outdated = run.outdated or change * (run.step <= self._step)
            self.unfinished = {pane: (command, was or change) for pane, (command, was) in self.unfinished.items()}

    def _saw(self, call: Call, event: ToolFinished, when: float) -> None:
        pane = self._pane = str(call.arguments.get("pane") or self._pane)
        typed = call.arguments.get("command") or (call.arguments.get("text") if pane not in self.unfinished else "")
        if typed and (STATUS.match(event.summary) or event.summary in ("running", "waiting for input")):
            self.unfinished[pane] = str(typed), ""
        if STATUS.match(event.summary):
            self._end(pane, event.summary, event.text, when, changed_files=event.changed_files)
        elif event.summary == "idle" and (status := STATUS.search(event.text)):
            self._end(pane, status[0], event.text, when)
        elif pane in self.unfinished and WATCHING.search(event.text[-300:]):  # a watcher reports, and runs on
            command = self.unfinished[pane][0]
            self.unfinished[pane] = command, ""
            self._end(pane, "exit 1" if FAILED["test"].search(event.text[-1_000:]) else "exit 0", event.text, when)
            self.unfinished[pane] = command, ""

    def _end(self, pane: str, status: str, text: str, when: float, *, changed_files: bool = False) -> None:
        if pane not in self.unfinished or not (statuses := STATUS.match(status)):
            return
        command, outdated = self.unfinished.pop(pane)
        output = text if len(text) <= READ_END else text.partition("\n")[0] + "\n" + text[-READ_END:]
        programs, kinds = programs_in(command), kinds_of(command)
        if not all(map(ONLY_SHOWS.match, programs)) and not RUNS_NOTHING.search(command + " "):
            kinds |= {"test"} if "passed" in output and PASSED["test"].search(output) else set()
        stages = [int(it) for it in (statuses[2] or "").split("|") if it]
        failed = bool(kinds and failing_status(command, int(statuses[1]), stages, output))
        for kind in sorted(kinds):
            last = max((n for n, it in enumerate(programs) if RUNS[kind].match(it)), default=len(programs) - 1)
            if changed_files and any(map(EDITS.match, programs[last + 1 :])):
                outdated = "the same command changed files"
            passed = went_well(kind, command, output, failed=failed)
            self.runs.append(Run(kind, command, self._step, when, passed, output, outdated))
