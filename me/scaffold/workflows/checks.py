"""Judges a task's check by what really happened."""

from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from me.scaffold.handbook.definitions import Check, CommandKind

NOT_STARTED = frozenset({126, 127})
SPOKEN: dict[CommandKind, str] = {
    "tests": "the tests",
    "build": "the build",
    "install": "an install command",
    "search": "a search or a read",
    "diff": "git diff",
    "program": "the program",
    "again": "the command that failed",
}


@dataclass(frozen=True)
class Exited:
    command: str
    failed: bool
    """Not so for a status that is an answer, as when grep finds nothing."""
    statuses: tuple[int, ...] = (0,)
    """Of the last pipeline's stages, and then of the whole."""

    @property
    def started(self) -> bool:
        return NOT_STARTED.isdisjoint(self.statuses)

    @cached_property
    def parts(self) -> dict[str, CommandKind | None]:
        from me.scaffold.workflows.commands import deciding, kind_of  # `me workflows` needs no shell parser

        return {words: kind_of(words) for words in deciding(self.command, failed=self.failed)}

    @property
    def workers(self) -> list[str]:
        """The parts that exercise the project."""
        return [words for words, kind in self.parts.items() if kind in ("tests", "build", "program")]


@dataclass(frozen=True)
class Changed:
    paths: tuple[str, ...]


Happening = Exited | Changed


def verdict(check: Check, happening: Happening, failed_before: Collection[str]) -> bool | None:
    """None if this has no bearing on the check."""
    if isinstance(happening, Changed):
        return any(fnmatchcase(path, it) for it in check.changed for path in happening.paths) or None
    if check.run:
        own = [*Exited(check.run, failed=False).parts]
        is_simple = len(own) == 1 and not set(check.run) & set("$;|&<=\n")
        bears = happening.command.strip() == check.run or (is_simple and own[0] in happening.parts)
    else:
        # In `pytest | tail`, it is the tests that ran, and no search.
        kinds = {happening.parts[words] for words in happening.workers} or set(happening.parts.values())
        kinds |= {kind for kind in happening.parts.values() if kind == "install"}
        repeated = "again" in check.ran and any(words in failed_before for words in happening.workers)
        bears = repeated or not kinds.isdisjoint(check.ran)
    if not bears:
        return None
    failed = happening.failed or bool(check.run and happening.statuses[-1])
    return happening.started and check.expect in ("either", "failure" if failed else "success")


def is_present(check: Check, workspace: Path) -> bool:
    return any(any(workspace.glob(pattern)) for pattern in check.exists)


def spell(check: Check) -> str:
    if check.exists:
        return f"{' or '.join(check.exists)} exists"
    if check.changed:
        return "you change a file" + f" like {' or '.join(check.changed)}" * (check.changed != ["*"])
    what = f"`{check.run}`" if check.run else " or ".join(SPOKEN[kind] for kind in check.ran)
    return f"you run {what}" + {"success": ", with exit 0", "failure": ", and it fails", "either": ""}[check.expect]
