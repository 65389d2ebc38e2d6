"""Where the ontology's files are. The index is a cache of the others."""

import sqlite3
from contextlib import closing
from pathlib import Path

from me.errors import Problem

EMPTY = (
    "Nothing has been ingested yet. `me ontology ingest FILE`, or the tool ontology_ingest, adds a CSV or JSON file."
)
VERSION = 2
"""Of the index and the scoring: a change rebuilds every index."""


class Layout:
    def __init__(self, agent: Path) -> None:
        self.agent = agent
        self.folder = agent / "ontology"
        self.sources = self.folder / "sources"
        self.decisions = self.folder / "decisions.jsonl"
        self.edges = self.folder / "edges.jsonl"
        self.merges = self.folder / "merges.jsonl"
        self.index = self.folder / "index.sqlite"

    @property
    def is_empty(self) -> bool:
        return not any(self.sources.glob("*.jsonl"))

    def require_sources(self) -> None:
        if self.is_empty:
            raise Problem(EMPTY)

    def stamp(self) -> str:
        files = filter(Path.exists, [*sorted(self.sources.glob("*.jsonl")), self.decisions, self.edges])
        return repr([VERSION, *((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)])

    def connect(self) -> sqlite3.Connection:
        return sqlite3.connect(f"{self.index.absolute().as_uri()}?mode=rw", uri=True, timeout=60)

    def is_indexed(self) -> bool:
        try:
            with closing(self.connect()) as index:
                return bool(index.execute("SELECT stamp FROM state").fetchone() == (self.stamp(),))
        except (sqlite3.DatabaseError, FileNotFoundError):
            return False
