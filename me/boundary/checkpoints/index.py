"""The workspace as last seen by any process. It stays on disk, so its size costs no memory."""

import sqlite3
from collections.abc import Iterable

from me.boundary.checkpoints.entries import ABSENT, Record, join, split

RECORD = "mode, digest, gap, size, inode, stamp"


class Index:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, path: bytes) -> Record:
        row = self._db.execute(f"SELECT {RECORD} FROM files WHERE folder = ? AND name = ?", split(path)).fetchone()
        return Record(*row) if row else ABSENT

    def children(self, folder: bytes) -> dict[bytes, Record]:
        rows = self._db.execute(f"SELECT name, {RECORD} FROM files WHERE folder = ?", (folder,))
        return {row[0]: Record._make(row[1:]) for row in rows}

    def below(self, folder: bytes, *, only_gaps: bool = False) -> list[tuple[bytes, Record]]:
        # "0" is the byte after "/".
        inside = "(folder = :folder OR (folder >= :first AND folder < :last))" if folder else "1"
        rows = self._db.execute(
            f"SELECT folder, name, {RECORD} FROM files WHERE {inside} AND (gap != '' OR NOT :only_gaps)",
            {"folder": folder, "first": folder + b"/", "last": folder + b"0", "only_gaps": only_gaps},
        )
        return [(join(row[0], row[1]), Record._make(row[2:])) for row in rows]

    def paths_of(self, inodes: Iterable[int]) -> set[bytes]:
        query = "SELECT folder, name FROM files WHERE inode = ?"
        return {join(*row) for inode in inodes for row in self._db.execute(query, (inode,))}

    def totals(self) -> tuple[int, int]:
        """How many paths there are, and how many bytes of them are kept."""
        files, size = self._db.execute("SELECT files, bytes FROM totals").fetchone()
        return files, size

    def replace(self, path: bytes, old: Record, new: Record) -> None:
        if new.mode:
            self._db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*split(path), *new))
        else:
            self._db.execute("DELETE FROM files WHERE folder = ? AND name = ?", split(path))
        growth = (bool(new.mode) - bool(old.mode), new.size - old.size)
        if any(growth):
            self._db.execute("UPDATE totals SET files = files + ?, bytes = bytes + ?", growth)
