"""What callers get back: plain data. Paths are relative to the workspace, as `os.fsdecode` spells them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from me.boundary.checkpoints.entries import Entry

Action = Literal["restore", "delete", "recreate", "mode"]
Kind = Literal["file", "folder", "link"]


class Gap(NamedTuple):
    path: str
    why: str


@dataclass(frozen=True)
class Row:
    """One path that a plan would change. The line counts are those of applying it."""

    path: str
    action: Action
    kind: Kind
    added: int
    removed: int
    conflict: str | None  # Why it is left alone unless named in `overwrite`.
    uncertain: str | None  # Why the change may not be the agent's.
    current: Entry
    target: Entry


@dataclass(frozen=True)
class Plan:
    kind: Literal["undo", "redo"]
    agent: str
    step: int  # An undo goes to before this step; a redo takes back the undo that did.
    rows: tuple[Row, ...]
    unrestorable: tuple[Gap, ...]
    head_then: str | None  # Git's branch and commit, such as "main 85dd889a41c2".
    head_now: str | None
    checkpoint: int
    changes: tuple[int, ...]

    @property
    def head_moved(self) -> bool:
        return self.head_then != self.head_now


@dataclass(frozen=True)
class Outcome:
    restored: tuple[str, ...]
    kept: tuple[str, ...]  # Skipped, or in conflict and not overwritten.
    failed: tuple[Gap, ...]


@dataclass(frozen=True)
class FileDiff:
    path: str
    change: Literal["added", "deleted", "modified"]
    kind: Kind
    added: int
    removed: int
    text: str  # A unified diff; empty when there are no lines to show.
    note: str | None  # What the text does not show: binary content, a mode, a cut.


@dataclass(frozen=True)
class StepChanges:
    step: int
    request: int
    paths: tuple[str, ...]
