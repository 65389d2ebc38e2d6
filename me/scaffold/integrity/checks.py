"""The runs of tests, builds and linters: how each ended, and whether a file has changed since."""

import os
import re
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from me.kernel.actions import Call
from me.kernel.events import Event, Perceived, ToolFinished
from me.limbs.statuses import failing_status
from me.scaffold.integrity.evidence import Evidence
from me.scaffold.integrity.runners import (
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

TERMINAL_TOOLS = ("run_command", "send_input", "read_output")
MOST_RUNS, MOST_FILES, READ_END = 50, 200, 6_000
WATCHING = re.compile(r"(?i)(?:waiting|watching) for (?:file )?changes|Watch Usage")
STATUS = re.compile(r"exit (\d+)(?: \(pipeline: ([\d |]+)\))?")
LATE_END = re.compile(rf"^\[pane ([^\]]+)\]\s.* ended: ({STATUS.pattern})", re.MULTILINE)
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
    def __init__(self, workspace: Path, evidence: Evidence) -> None:
        self.runs: deque[Run] = deque(maxlen=MOST_RUNS)
        self.unfinished: dict[str, tuple[str, str]] = {}
        """By pane, the command that is running, and the first change since it began."""
        self._workspace = workspace
        self._evidence = evidence
        self._pane = "main"
        self._files: deque[str] = deque(maxlen=MOST_FILES)
        self._created: deque[str] = deque(maxlen=MOST_FILES)

    def follow(self, event: Event, when: float, changed: Iterable[str] | None = None) -> None:
        """`changed` are the paths that a command changed, where they are known."""
        if isinstance(event, Perceived) and self.unfinished:
            for end in LATE_END.finditer(event.text):
                self._end(end[1], end[2], event.text[end.start() :].partition("\n[")[0], when)
        elif isinstance(event, ToolFinished):
            call = self._evidence.call
            if isinstance(path := call.arguments.get("path"), str) and not event.failed:
                changed = [os.path.relpath(self._workspace / path, self._workspace)]
                self._files += [it for it in changed if it not in self._files]
                self._created += changed * event.text.startswith("Created ")
            if event.changed_files and is_edit(call):
                self.edited(changed, self._evidence.step)
            if call.name in TERMINAL_TOOLS:
                self._saw(call, event, when)

    def outdated(self, run: Run) -> str:
        """Also by the operator, an undo or a background job, if the file is one that the agent has read or written."""
        for path in filter(self._is_source, () if run.outdated else self._files):
            with suppress(OSError, ValueError):
                if run.when < (self._workspace / path).stat().st_mtime <= time.time():
                    return f"{path} changed"
        return run.outdated

    def _is_source(self, path: str) -> bool:
        return not path.startswith("../") and not NO_SOURCE.search(path) and not os.path.isdir(self._workspace / path)

    def edited(self, paths: Iterable[str] | None, step: int) -> None:
        # A scratch file that the agent made and has now removed leaves the project as it was tested.
        kept = (it for it in paths or () if it not in self._created or os.path.lexists(self._workspace / it))
        if what := "files" if paths is None else next(filter(self._is_source, kept), ""):
            change = f"{what} changed in step {step}"
            for run in self.runs:
                run.outdated = run.outdated or change * (run.step <= step)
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
            self.runs.append(Run(kind, command, self._evidence.step, when, passed, output, outdated))
