"""One index in SQLite: passages, their keywords and their vectors. It is a cache."""

import hashlib
import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from me.memory.helper.terms import moment, terms
from me.memory.schemas import Entry
from me.memory.wording import passages
from me.store.files import encode_json

Vectors = NDArray[np.float32]
DIMENSIONS = 384
VERSION = 1
"""Raise it when the schema or the reading of text changes, and every shelf is rebuilt."""
MOST_WORDS = 8_000
"""Queries are expanded to the commonest only, since each costs time in every search."""
COLUMNS = "row, file, id, kind, episode, position, moment, stems, text, details, vector"
AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass
class Row:
    row: int
    file: str
    id: str
    kind: str
    episode: str
    position: int
    moment: float | None
    stems: str
    text: str
    details: str
    vector: bytes | None

    @cached_property
    def entry(self) -> Entry:
        return Entry(self.id, self.kind, self.text, **json.loads(self.details))


def unpacked(blobs: Iterable[bytes | None]) -> Vectors:
    data = b"".join(blob or bytes(4 * DIMENSIONS) for blob in blobs)
    return np.frombuffer(data, np.float32).reshape(-1, DIMENSIONS)


class Shelf:
    """Safe to share between threads."""

    def __init__(self, path: Path, *, expands: bool) -> None:
        self.name = path.stem
        self._expands = expands
        self._lock = threading.RLock()
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON")
        if self._one("PRAGMA user_version") != VERSION:
            self.clear()
        self._load()

    def clear(self) -> None:
        with self._lock, sqlite3.connect(":memory:") as empty:
            empty.executescript(f"{Path(__file__).with_suffix('.sql').read_text()} PRAGMA user_version={VERSION}")
            empty.backup(self._db)
            self._load()

    def _load(self) -> None:
        self.edition: str = self._one("SELECT edition FROM edition")
        self.stamps: dict[str, str] = dict(self.query("SELECT * FROM files"))
        """What each file was like when it was read."""
        self.size: int = self._one("SELECT count(*) FROM passages")
        self._words: tuple[list[str], Vectors] | None = None

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(sql, [json.dumps(it) if isinstance(it, list) else it for it in values]).fetchall()

    def rows(self, condition: str, *values: object) -> list[Row]:
        return [Row(*row) for row in self.query(f"SELECT {COLUMNS} FROM passages WHERE {condition}", *values)]

    def put(self, file: str, stamp: str | None, entries: Iterable[Entry], *, whole: bool = True) -> None:
        """Take in a file's entries, or those added to it. What has not changed keeps its vectors and its place."""
        with self._writing():
            latest = {entry.id: entry for entry in entries}
            known = "SELECT id, digest FROM passages WHERE file = ?"
            old = dict(self.query(known, file) if whole else self.query(f"{known} AND id {AMONG}", file, list(latest)))
            counts: Counter[str] = Counter()
            words: dict[str, str] = {}
            for gone in old.keys() - latest.keys():
                self._delete(file, gone, counts)
            for entry in latest.values():
                digest = hashlib.blake2b(encode_json(vars(entry)), digest_size=12).digest()
                if old.get(entry.id) != digest:
                    position = self._delete(file, entry.id, counts) if entry.id in old else None
                    self._insert(file, entry, digest, position, counts, words)
            self._db.executemany(
                "INSERT INTO stems VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET count = count + excluded.count",
                [(stem, count, self._expandable(words.get(stem, ""))) for stem, count in counts.items()],
            )
            self.query(f"DELETE FROM stems WHERE count <= 0 AND stem {AMONG}", [it for it in counts if counts[it] < 0])
            if stamp is None:
                self.query("DELETE FROM files WHERE file = ?", file)
                self.stamps.pop(file, None)
            else:
                self.query("REPLACE INTO files VALUES (?, ?)", file, stamp)
                self.stamps[file] = stamp

    def scrub(self) -> None:
        """Deleted text lingers in the keyword index and the journal until they are rewritten."""
        with self._writing():
            self.query("INSERT INTO keywords (keywords) VALUES ('optimize')")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def backlog(self) -> int:
        """Roughly how many passages' worth of embedding and filing is left."""
        words = self._one("SELECT count(*) FROM stems WHERE word IS NOT NULL AND vector IS NULL")
        return int(self._one("SELECT count(*) FROM passages WHERE state < 2") + (words + 19) // 20)

    def unembedded(self, most: int) -> dict[int, str]:
        rows = self.rows("state < 2 AND state = 0 LIMIT ?", most)
        return {it.row: it.text if it.entry.title in it.text else f"{it.entry.title}: {it.text}" for it in rows}

    def keep_vectors(self, rows: Sequence[int], vectors: Vectors) -> None:
        with self._writing():
            update = "UPDATE passages SET vector = ?, state = 1 WHERE row = ?"
            self._db.executemany(update, zip(map(np.ndarray.tobytes, vectors), rows, strict=True))

    def unembedded_words(self, most: int) -> dict[str, str]:
        return dict(self.query("SELECT stem, word FROM stems WHERE word IS NOT NULL AND vector IS NULL LIMIT ?", most))

    def keep_word_vectors(self, stems: Sequence[str], vectors: Vectors) -> None:
        with self._writing():
            update = "UPDATE stems SET vector = ? WHERE stem = ?"
            self._db.executemany(update, zip(map(np.ndarray.tobytes, vectors), stems, strict=True))
            if self._words:
                self._words = [*self._words[0], *stems], np.concatenate([self._words[1], vectors])

    def words(self) -> tuple[list[str], Vectors]:
        """The commonest stems and their vectors."""
        with self._lock:
            if self._words is None or len(self._words[0]) > MOST_WORDS * 1.2:
                found = self.query(
                    "SELECT stem, vector FROM stems WHERE vector NOTNULL ORDER BY -count LIMIT ?", MOST_WORDS
                )
                self._words = [stem for stem, _ in found], unpacked(vector for _, vector in found)
            return self._words

    def unfiled(self, most: int) -> tuple[list[int], list[str], Vectors]:
        rows = self.rows("state < 2 AND state = 1 LIMIT ?", most)
        return [it.row for it in rows], [it.kind for it in rows], unpacked(it.vector for it in rows)

    def confirm_filed(self, rows: list[int]) -> None:
        with self._writing():
            self.query(f"UPDATE passages SET state = 2 WHERE row {AMONG}", rows)

    def filed(self) -> tuple[int, int]:
        """How many rows Chroma surely has, and how many more it may have."""
        with self._lock:
            waiting = self._one("SELECT count(*) FROM passages WHERE state < 2")
            return self.size - waiting, waiting + self._one("SELECT count(*) FROM removed")

    def unfile(self) -> None:
        with self._writing():
            self.query("UPDATE passages SET state = 1 WHERE state = 2")

    def removed(self, most: int) -> list[int]:
        return [row for (row,) in self.query("SELECT row FROM removed LIMIT ?", most)]

    def confirm_removed(self, rows: list[int]) -> None:
        with self._writing():
            self.query(f"DELETE FROM removed WHERE row {AMONG}", rows)

    def _insert(
        self, file: str, entry: Entry, digest: bytes, position: int | None, counts: Counter[str], words: dict[str, str]
    ) -> None:
        episode = entry.episode or f"{file} {entry.id}"
        parts = passages(entry.text)
        last = "SELECT coalesce(max(position) + 1, 0) FROM passages WHERE episode = ?"
        first = self._one(last, episode) if position is None or len(parts) > 1 else position
        details = json.dumps({k: v for k, v in vars(entry).items() if v and k not in ("id", "kind", "text")})
        pointing = bool(entry.replaces or entry.triggers)
        for part, text in enumerate(parts):
            found = terms(text)
            counts.update(found.keys())
            words |= found
            self.query(
                "INSERT INTO passages (file, id, part, digest, kind, episode, position, moment, pointing, stems, text, "
                "details) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(file, entry.id, part, digest, entry.kind, episode, first + part, moment(entry.when)),
                *(pointing and not part, " ".join(found), text, details),
            )
        self.size += len(parts)

    def _delete(self, file: str, entry_id: str, counts: Counter[str]) -> int:
        """Gives the place that it had in its episode."""
        found = self.query("SELECT position, stems FROM passages WHERE file = ? AND id = ?", file, entry_id)
        self.query("DELETE FROM passages WHERE file = ? AND id = ?", file, entry_id)
        for _, stems in found:
            counts.subtract(stems.split())
        self.size -= len(found)
        return int(min(found)[0])

    def _expandable(self, word: str) -> str | None:
        return word if self._expands and word.isalpha() and 2 < len(word) < 25 else None

    def _one(self, sql: str, *values: object) -> Any:
        return self.query(sql, *values)[0][0]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock:
            try:
                with self._db:
                    yield
            except BaseException:
                self._load()
                raise
