"""The runs of tests, builds and linters: how each ended, and whether a file has changed since."""

import os
import re
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from me.kernel.actions import Call
from me.kernel.events import Event, Perceived, ToolFinished
from me.limbs.statuses import failing_status, pipelines
from me.scaffold.integrity.evidence import Evidence

Kind = Literal["test", "build", "lint"]
MOST_RUNS, MOST_FILES, READ_END = 50, 200, 6_000
LAUNCHERS = re.compile(
    r"""(?:(?:uvx?|poetry|pipenv|pdm|hatch|bundle|npx|bunx|coverage|xvfb-run|python[\d.]*|(?:ba|z)?sh|do|then|if|run|exec
    |ssh\s\S+|(?:docker|podman)(?:[ -]compose)?\s(?:exec|run)(?:\s-\S+)*\s\S+|-\S+)\s+['"]?)*+(?:\S*/)?""",
    re.VERBOSE,
)
TASKS = (
    r"(?:npm|pnpm|yarn|bun|deno|g?make|just|task|rake|rails|mvnw?|gradlew?|cargo|go|dotnet|mix|swift|bazel|sbt|zig"
    r"|meson|composer|flutter|dart|stack|cabal|manage\.py)\s(?:.*[\s:])?"
)
BEFORE_WORD, AFTER_WORD = r"[\w.-]*?(?<![a-z])", r"(?![a-z])[\w.-]*\s"
RUNS: dict[Kind, re.Pattern[str]] = {
    "test": re.compile(
        r"(?:py\.?test|unittest|doctest|nose2?|tox|nox|jest|vitest|mocha|ava|rspec|phpunit|pest|ctest|prove|bats)\s"
        r"|(?:cypress|playwright)\s|node\s.*(?:--test|test\S*\.[cm]?[jt]s)"
        rf"|{TASKS}(?:\w*tests?|t|spec|nextest|verify|ci)\b"
        r"|(?:g?make|just|gradlew?)\s(?:.*\s)?check\b|mvnw?\s.*(?:package|install)"
        rf"|(?!test\s){BEFORE_WORD}(?:tests?|runtests|check|ci){AFTER_WORD}"
    ),
    "build": re.compile(
        r"(?:g?cc|[gc]\+\+|clang\S*|rustc|javac|tsc|ninja|webpack|esbuild|mkdocs|compileall|py_compile)\s"
        r"|cmake\s.*--build|g?make\s(?!.*(?:clean|lint))"
        r"|(?:cargo|go|mvnw?|gradlew?|dotnet|swift)\s(?:.*\s)?(?:test|check|run|install|clippy|verify)\b"
        rf"|(?:{TASKS}|(?:docker|podman|vite|next|ng)\s.*)(?:build|compile|package|assemble)"
        rf"|{BEFORE_WORD}(?:build|compile){AFTER_WORD}"
    ),
    "lint": re.compile(
        r"(?:ruff|flake8|pyflakes|mypy|pyright|ty|black|isort|tsc|biome|prettier|shellcheck|rubocop|pre-commit)\s"
        rf"|(?:gofmt|\S*lint\S*)\s|{TASKS}(?:lint|clippy|vet|fmt|type-?check|check|ci)\b"
        rf"|{BEFORE_WORD}(?:check|ci){AFTER_WORD}"
    ),
}
RUNS_NOTHING = re.compile(
    r"\s--(?:version|help|collect-only|co|no-run|list\w*|dry-run)\s|^(?:npm|pnpm|yarn) (?:ci|install|add)\s"
)
SKIPS_TESTS = re.compile(r"skipTests|-x test")
ONLY_SHOWS = re.compile(r"(?:cat|head|tail|less|[ef]?grep|rg|sed|awk|echo|printf|git|cd|ls|wc|tee|true|sleep|export)\s")
REWRITES = re.compile(r"\s--(?:fix|write)\b|^(?:black|isort|ruff format|(?:cargo|go) fmt)\s(?!.*--(?:check|diff))")
EDITS = re.compile(r"(?:sed|perl)\s+-\w*i|(?:patch|mv|git (?:apply|checkout|restore|stash|merge|pull|rebase))\s")
SELECTS = re.compile(r"::|\s-(?:k|t|run|-lf|-filter)\s|\s\S*(?:test|spec)\S*\.\w+\s|-Dtest=")
PASSED: dict[Kind, re.Pattern[str]] = {
    "test": re.compile(
        r"\b\d+ pass(?:ed|ing)\b|^OK\b|^ok\s|test result: ok|^[#ℹ] pass \d|tests passed|\b0 failures"
        r"|Failures: 0, Errors: 0",
        re.MULTILINE,
    ),
    "build": re.compile(r"BUILD SUCCESS|Finished `|Built target|[bB]uilt in |ompiled successfully|Successfully built"),
    "lint": re.compile(r"All checks passed|Success: no issues|^0 errors", re.MULTILINE),
}
FAILED: dict[Kind, re.Pattern[str]] = {
    "test": re.compile(
        r"\b[1-9]\d* (?:fail(?:ed|ing|ures?)\b|errors? in \d)|^FAIL(?:ED)?\b|^--- FAIL|^[#ℹ] fail [1-9]"
        r"|test result: FAILED"
        r"|(?:Failures|Errors): [1-9]",
        re.MULTILINE,
    ),
    "build": re.compile(r"\berror(?:\[E\d+\]| TS\d+)?: |BUILD FAIL|\*\*\* .{0,200}Error \d|Failed to compile"),
    "lint": re.compile(r"Found [1-9]\d* errors?(?! \(\d+ fixed, 0)|\([1-9]\d* errors?|\berror(?: TS\d+)?: "),
}
COMPILER_ERROR = re.compile(r":\d+: error: |error\[E\d|error TS\d|\[build failed\]|COMPILATION ERROR")
NO_TESTS = re.compile(r"no tests ran|^Ran 0 tests|No tests (?:were )?found|command not found", re.MULTILINE)
WATCHING = re.compile(r"(?i)(?:waiting|watching) for (?:file )?changes|Watch Usage")
STATUS = re.compile(r"exit (\d+)(?: \(pipeline: ([\d |]+)\))?")
LATE_END = re.compile(rf"^\[pane ([^\]]+)\]\s.* ended: ({STATUS.pattern})", re.MULTILINE)
NO_SOURCE = re.compile(
    r"\.(?:md|rst|adoc|log|out|png|svg|tmp|bak|orig|pyc)$|(?<!requirements)(?<!CMakeLists)\.txt$"
    r"|(?:^|/)(?:LICENSE|README|CHANGELOG|\.gitignore|\.coverage|coverage\.\w+|htmlcov|\.git|dist|build|target)(?:/|$)"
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
        return any(SELECTS.search(it) for it in _programs(self.command) if RUNS["test"].match(it))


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

    @property
    def at_stake(self) -> bool:
        """Whether an edit now would outdate anything."""
        return bool(self.unfinished) or any(not run.outdated for run in self.runs)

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
                self._edited(changed)
            if call.name in ("run_command", "send_input", "read_output"):
                self._saw(call, event, when)

    def outdated(self, run: Run) -> str:
        """Also by the operator, an undo or a background job, if the file is one that the agent has read or written."""
        for path in filter(self._is_source, () if run.outdated else self._files):
            with suppress(OSError, ValueError):
                if run.when < (self._workspace / path).stat().st_mtime <= time.time():
                    return f"{path} changed"
        return run.outdated

    def _is_source(self, path: str) -> bool:
        return not path.startswith("../") and not NO_SOURCE.search(path)

    def _edited(self, paths: Iterable[str] | None) -> None:
        # A scratch file that the agent made and has now removed leaves the project as it was tested.
        kept = (it for it in paths or () if it not in self._created or os.path.lexists(self._workspace / it))
        if what := "files" if paths is None else next(filter(self._is_source, kept), ""):
            change = f"{what} changed in step {self._evidence.step}"
            for run in self.runs:
                run.outdated = run.outdated or change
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
        programs, kinds = _programs(command), kinds_of(command)
        if not all(map(ONLY_SHOWS.match, programs)) and not RUNS_NOTHING.search(command + " "):
            kinds |= {"test"} if "passed" in output and PASSED["test"].search(output) else set()
        stages = [int(it) for it in (statuses[2] or "").split("|") if it]
        failed = bool(kinds and failing_status(command, int(statuses[1]), stages, output))
        for kind in sorted(kinds):
            last = max((n for n, it in enumerate(programs) if RUNS[kind].match(it)), default=len(programs) - 1)
            if changed_files and any(map(EDITS.match, programs[last + 1 :])):
                outdated = "the same command changed files"
            passed = _passed(kind, command, output, failed=failed)
            self.runs.append(Run(kind, command, self._evidence.step, when, passed, output, outdated))


def kinds_of(command: str) -> set[Kind]:
    programs = [it for it in _programs(command) if not RUNS_NOTHING.search(it)]
    kinds = {kind for kind, runs in RUNS.items() if any(map(runs.match, programs))}
    return kinds - {"test"} if SKIPS_TESTS.search(command) else kinds


def is_edit(call: Call) -> bool:
    """Whether files that this call changed may be source, and not only what a build or a test leaves behind."""
    if not (programs := _programs(str(call.arguments.get("command", "")))):
        return True
    checks = [it for it in programs if any(runs.match(it) for runs in RUNS.values()) and not REWRITES.search(it)]
    return not checks or any(
        it not in checks and (EDITS.match(it) or ">" in it or not ONLY_SHOWS.match(it)) for it in programs
    )


@lru_cache(maxsize=8)
def _programs(command: str) -> list[str]:
    return [LAUNCHERS.sub("", stage[:300], count=1) for _, stages in pipelines(command) for stage in stages]


def _passed(kind: Kind, command: str, output: str, *, failed: bool) -> bool:
    """The status decides, unless it may be another program's: then the summary that the tool printed does."""
    chain = pipelines(command)
    first = next(
        (n for n, (_, stages) in enumerate(chain) if RUNS[kind].match(LAUNCHERS.sub("", stages[0][:300], count=1))), 0
    )
    later = [operator for operator, _ in chain[first + 1 :]]
    if kind == "test" and NO_TESTS.search(output) and not PASSED[kind].search(output):
        return False
    if not failed and set(later) <= {"&&"}:
        return True
    if kind == "build" and FAILED["test"].search(output) and not COMPILER_ERROR.search(output):
        return True  # it got as far as the tests
    if FAILED[kind].search(output):
        return False
    return not failed or bool(later and PASSED[kind].search(output))
