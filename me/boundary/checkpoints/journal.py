"""Who changed what: the steps, the undos, and the changes that belong to each."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from me.boundary.checkpoints.entries import Entry

BACKGROUND = "changed between steps, while one of the agent's commands was still running"
OVERLAP = "changed while another agent's step was running too"
UNFINISHED = "the step has no recorded end, so this may be a later change"

CHANGE = "path, old_mode, old_digest, old_gap, new_mode, new_digest, new_gap"

# Values of `pruned`.
THINNED, DROPPED = 1, 2


class Checkpoint(NamedTuple):
    id: int
    kind: str
    agent: str
    step: int
    request: int
    time: float
    head: str | None
    pid: int
    open: bool
    mark: int
    pruned: int


@dataclass
class NetChange:
    """What a run of changes did to one path."""

    old: Entry
    new: Entry
    ids: list[int]
    doubt: str | None = None
    interrupted: bool = False  # Someone else changed the path between two of them.


class Journal:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def find(self, condition: str, *values: object) -> list[Checkpoint]:
        return [Checkpoint(*row) for row in self._db.execute(f"SELECT * FROM checkpoints WHERE {condition}", values)]

    def steps(self, agent: str, first: int = 0) -> list[Checkpoint]:
        return self.find("agent = ? AND kind = 'step' AND step >= ? ORDER BY step", agent, first)

    def step(self, agent: str, step: int) -> Checkpoint | None:
        return next(iter(self.find("agent = ? AND kind = 'step' AND step = ?", agent, step)), None)

    def last_step(self, agent: str) -> Checkpoint | None:
        return next(iter(self.find("agent = ? AND kind = 'step' ORDER BY step DESC LIMIT 1", agent)), None)

    def latest_change(self) -> int:
        return int(self._db.execute("SELECT ifnull(max(id), 0) FROM changes").fetchone()[0])

    def first_change(self, checkpoint: int) -> int | None:
        row = self._db.execute("SELECT min(id) FROM changes WHERE checkpoint = ?", (checkpoint,)).fetchone()
        return int(row[0]) if row[0] else None

    def as_of(self, mark: int) -> dict[bytes, Entry]:
        """What each path that anyone has changed since was then."""
        query = "SELECT path, old_mode, old_digest, old_gap FROM changes WHERE id > ? ORDER BY id DESC"
        return {path: Entry(*old) for path, *old in self._db.execute(query, (mark,))}

    def add(self, kind: str, agent: str, step: int, request: int, head: str | None) -> int:
        query = "INSERT INTO checkpoints (kind, agent, step, request, time, head) VALUES (?, ?, ?, ?, ?, ?)"
        return self._db.execute(query, (kind, agent, step, request, time.time(), head)).lastrowid or 0

    def set_open(self, checkpoint: int, is_open: bool) -> None:
        self._db.execute(
            "UPDATE checkpoints SET open = ?, pid = ?, mark = (SELECT ifnull(max(id), 0) FROM changes) WHERE id = ?",
            (is_open, os.getpid(), checkpoint),
        )

    def abandon(self, step: Checkpoint) -> None:
        """Close a step whose end was never reported."""
        query = "UPDATE changes SET doubt = ? WHERE checkpoint = ? AND id > ?"
        self._db.execute(query, (UNFINISHED, step.id, step.mark))
        self.set_open(step.id, False)

    def claim(self, step: Checkpoint, doubt: str | None) -> None:
        """Give a step the changes since it was closed that would otherwise be the operator's."""
        query = "UPDATE changes SET checkpoint = ?, doubt = ? WHERE checkpoint IS NULL AND id > ?"
        self._db.execute(query, (step.id, doubt, step.mark))

    def record(self, owners: Sequence[int | None], path: bytes, old: Entry, new: Entry) -> None:
        self._db.executemany(
            f"INSERT INTO changes (checkpoint, {CHANGE}, doubt) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(owner, path, *old, *new, OVERLAP if len(owners) > 1 else None) for owner in owners or (None,)],
        )

    def forget(self, checkpoint: int, paths: set[bytes]) -> None:
        rows = self._db.execute("SELECT id, path FROM changes WHERE checkpoint = ?", (checkpoint,)).fetchall()
        self._db.executemany("DELETE FROM changes WHERE id = ?", [(id_,) for id_, path in rows if path in paths])

    def mark_undone(self, changes: Iterable[int], by: int, kept: set[bytes]) -> None:
        for change in changes:
            for (path,) in self._db.execute("SELECT path FROM changes WHERE id = ?", (change,)).fetchall():
                self._db.execute("UPDATE changes SET undone_by = ?, kept = ? WHERE id = ?", (by, path in kept, change))

    def revive(self, undo: int) -> None:
        self._db.execute("UPDATE changes SET undone_by = NULL, kept = 0 WHERE undone_by = ?", (undo,))

    def net(self, checkpoints: Iterable[Checkpoint], condition: str = "1", *values: object) -> dict[bytes, NetChange]:
        """The combined effect of these checkpoints' changes, by path. Caches are of no interest to anyone."""
        query = (
            f"SELECT changes.id, {CHANGE}, ifnull(doubt, CASE WHEN open THEN ? END)"
            " FROM changes JOIN (SELECT id AS owner, open FROM checkpoints) ON owner = checkpoint"
            " WHERE checkpoint IN (SELECT value FROM json_each(?))"
            f" AND 'cache' NOT IN (old_gap, new_gap) AND ({condition}) ORDER BY id"
        )
        changes: dict[bytes, NetChange] = {}
        for row in self._db.execute(query, (UNFINISHED, json.dumps([it.id for it in checkpoints]), *values)):
            old, new = Entry._make(row[2:5]), Entry._make(row[5:8])
            change = changes.get(row[1]) or changes.setdefault(row[1], NetChange(old, old, []))
            change.interrupted |= change.new != old
            change.new, change.doubt = new, change.doubt or row[8]
            change.ids.append(row[0])
        return dict(sorted(changes.items()))


def changed_paths(changes: dict[bytes, NetChange]) -> list[str]:
    return [os.fsdecode(path) for path, change in changes.items() if change.old != change.new]


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:  # Gone, or the number now belongs to another user.
        return False
    return True
