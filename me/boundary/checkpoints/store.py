"""The folder that holds a workspace's checkpoints: one SQLite database, used by one process at a time."""

import fcntl
import hashlib
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from me.boundary.checkpoints.coverage import MB
from me.errors import Problem
from me.store.files import try_lock

FORMAT = b"1"
SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA journal_size_limit = 8388608;
BEGIN;
CREATE TABLE IF NOT EXISTS blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL);

-- The workspace as last seen.
CREATE TABLE IF NOT EXISTS files (
    folder BLOB, name BLOB, mode INT, digest TEXT, gap TEXT, size INT, inode INT, stamp INT, PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_inode ON files (inode);
CREATE TABLE IF NOT EXISTS totals (id INTEGER PRIMARY KEY, files INT, bytes INT);
INSERT OR IGNORE INTO totals VALUES (1, 0, 0);

-- A step, an undo or a redo. `mark` is the last change before it was opened or closed.
CREATE TABLE IF NOT EXISTS checkpoints (
    id INTEGER PRIMARY KEY, kind TEXT, agent TEXT, step INT, request INT, time REAL, head TEXT,
    pid INT, open INT DEFAULT 0, mark INT DEFAULT 0, pruned INT DEFAULT 0
);
CREATE INDEX IF NOT EXISTS checkpoints_by_step ON checkpoints (agent, kind, step);
CREATE INDEX IF NOT EXISTS open_checkpoints ON checkpoints (open) WHERE open;

-- A change with no checkpoint is the operator's. `kept`: the undo that dealt with it left the path alone.
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, checkpoint INT, path BLOB,
    old_mode INT, old_digest TEXT, old_gap TEXT, new_mode INT, new_digest TEXT, new_gap TEXT,
    doubt TEXT, undone_by INT, kept INT DEFAULT 0
);
CREATE INDEX IF NOT EXISTS changes_by_checkpoint ON changes (checkpoint);
COMMIT;
"""


class Unusable(Problem):
    """No checkpoint can be taken until the operator does something. The message is short enough for a header."""


class Closed(Problem):
    def __init__(self) -> None:
        super().__init__("The checkpoints are closed, because me-tui is stopping. Start it again to use them.")


class Store:
    def __init__(self, folder: Path, closed: threading.Event) -> None:
        self._closed = closed
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with self._locked():
                _claim_format(folder)
                database = folder / "checkpoints.db"
                if not database.exists():
                    database.touch(mode=0o600)
                self.db = sqlite3.connect(database, check_same_thread=False)
                self.db.executescript(SCHEMA)
        except BaseException:
            os.close(self._lock)
            raise

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other processes out, and commit at the end unless there was an error."""
        with self._locked(), self.db:
            yield

    def put(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()[:32]
        if not self.has(digest):
            # Deflating a large file would take longer than the step that wrote it.
            self.db.execute("INSERT INTO blobs VALUES (?, ?)", (digest, zlib.compress(data, int(len(data) < MB))))
        return digest

    def has(self, digest: str) -> bool:
        return self.db.execute("SELECT 1 FROM blobs WHERE digest = ?", (digest,)).fetchone() is not None

    def get(self, digest: str) -> bytes:
        return zlib.decompress(self.db.execute("SELECT data FROM blobs WHERE digest = ?", (digest,)).fetchone()[0])

    def size(self) -> int:
        pages, free, page_size = (
            int(self.db.execute(f"PRAGMA {name}").fetchone()[0])
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * page_size

    def close(self) -> None:
        self.db.close()
        os.close(self._lock)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        while not try_lock(self._lock):  # A blocking flock could not be cancelled.
            if self._closed.wait(0.002):
                raise Closed
        try:
            yield
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)


def _claim_format(folder: Path) -> None:
    # The version is outside the database, since merely opening that may write to it.
    marker = folder / "format"
    found = marker.read_bytes().strip() if marker.exists() else b""
    if not found:
        folder.chmod(0o700)
        marker.touch(mode=0o600)
        marker.write_bytes(FORMAT + b"\n")
    elif found != FORMAT:
        raise Unusable(f"a newer me-tui wrote the checkpoints; upgrade, or move {folder} away")
