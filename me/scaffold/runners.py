"""Knows the programs that test, build and lint, and how they say that it went."""

import re
from functools import lru_cache
from typing import Literal

from me.kernel.actions import Call
from me.limbs.statuses import pipelines

Kind = Literal["test", "build", "lint"]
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
        rf"|(?:{TASKS}|(?:docker|podman|vite|next|ng)\s.*)(?:build|compile|package\b|assemble)"
        rf"|{BEFORE_WORD}(?:build|compile){AFTER_WORD}"
    ),
    "lint": re.compile(
        r"(?:ruff|flake8|pyflakes|mypy|pyright|ty|black|isort|tsc|biome|prettier|shellcheck|rubocop|pre-commit)\s"
        rf"|(?:gofmt|\S*lint\S*)\s|{TASKS}(?:lint|clippy|vet|fmt|type-?check|check|ci)\b"
        rf"|{BEFORE_WORD}(?:check|ci){AFTER_WORD}"
    ),
}
ONLY_ASKS = re.compile(r"\s(?:-h|--(?:version|help|collect-only|co|no-run|list\w*|dry-run))\s")
RUNS_NOTHING = re.compile(rf"{ONLY_ASKS.pattern}|^(?:npm|pnpm|yarn) (?:ci|install|add)\s")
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


def kinds_of(command: str) -> set[Kind]:
    programs = [it for it in programs_in(command) if not RUNS_NOTHING.search(it)]
    kinds = {kind for kind, runs in RUNS.items() if any(map(runs.match, programs))}
    return kinds - {"test"} if SKIPS_TESTS.search(command) else kinds


def is_edit(call: Call) -> bool:
    """Whether files that this call changed may be source, and not only what a build or a test leaves behind."""
    if not (programs := programs_in(str(call.arguments.get("command", "")))):
        return True
    checks = [it for it in programs if any(runs.match(it) for runs in RUNS.values()) and not REWRITES.search(it)]
    return not checks or any(
        it not in checks and (EDITS.match(it) or ">" in it or not ONLY_SHOWS.match(it)) for it in programs
    )


@lru_cache(maxsize=8)
def programs_in(command: str) -> list[str]:
    return [LAUNCHERS.sub("", stage[:300], count=1) for _, stages in pipelines(command) for stage in stages]


def went_well(kind: Kind, command: str, output: str, *, failed: bool) -> bool:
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
