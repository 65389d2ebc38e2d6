"""What the helper does for one agent. Its public methods, but for `work`, are the requests."""

import hashlib
import socket
import threading
import time
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.memory import imports, notes, staging
from me.memory.helper import routing
from me.memory.helper.damage import SHELVES
from me.memory.helper.meaning import Meaning
from me.memory.helper.recall import Recall
from me.memory.helper.shelf import Row, Shelf
from me.memory.helper.sleep import Sleep
from me.memory.helper.sources import Sources
from me.memory.layout import Layout
from me.memory.schemas import Hit, Passage
from me.store.files import append_line, private_folder, write_atomically
from me.text import counted

WORTH_WAITING_FOR = 300
"""A longer backlog would take more than anyone's patience, so a search goes ahead at once."""


def open_shelf(folder: Path, layout: Layout, part: str) -> Shelf:
    """The host's name keeps apart the agents of machines that share a Chroma server."""
    name = hashlib.sha256(bytes(layout.agent) + socket.gethostname().encode()).hexdigest()[:16]
    return Shelf(private_folder(folder / SHELVES) / f"me-{name}-{part}.sqlite", expands=part != "library")


class Service:
    def __init__(self, folder: Path, agent: Path, meaning: Meaning) -> None:
        self._layout = layout = Layout(agent)
        self._meaning = meaning
        self._shelves = {part: open_shelf(folder, layout, part) for part in ("own", "history", "library")}
        self._own, self._history, self._library = self._shelves.values()
        self._sources = Sources(layout)
        self._recall = Recall(layout, self._own, self._history, meaning)
        self._locks = {part: threading.RLock() for part in self._shelves}
        self._embedding = threading.Lock()
        self._in_use: set[str] = set()

    def work(self) -> bool:
        """One round of the background work, for the shelves that have been asked for. Memory comes before books."""
        for part, shelf in self._shelves.items():
            if part in self._in_use and self._locks[part].acquire(blocking=False):
                try:
                    self._sync(part)
                except (Problem, OSError):
                    continue  # the next request reports it
                finally:
                    self._locks[part].release()
                with self._embedding:
                    if (shelf.size or shelf.removed(1)) and self._meaning.advance(shelf):
                        return True
        return False

    def progress(self, parts: list[str], patience: float = 0) -> dict[str, Any]:
        """Catch up with the files, and wait that long for the embeddings."""
        caveat = self._prepare(parts, patience, surely=True, backlog=None)
        return {"caveat": caveat, "failed": bool(self._meaning.failed_at)}

    def search(
        self, query: str, limit: int, kind: str = "", workspace: str = "", patience: float = 0, counts: bool = False
    ) -> tuple[list[Hit], str]:
        caveat = self._prepare(["own", "history"], patience, surely=counts)
        hits = self._recall.search(query, limit, kind, workspace)
        self._recall.usage.record([hit.id for hit in hits if counts])
        return hits, caveat or self._caveat(["own", "history"])

    def offer(self, request: str, limit: int, patience: float) -> tuple[list[Hit], str, list[str]]:
        """What is relevant to a request, what kept the search from being whole, and the notes that cannot be read."""
        caveat = self._prepare(["own"], patience)
        return self._recall.relevant(request, limit), caveat, list(self._sources.problems.values())

    def similarities(self, query: str, texts: list[str]) -> list[float]:
        return self._meaning.similarities(query, texts)

    def embed(self, texts: list[str]) -> list[str]:
        return self._meaning.embed(texts)

    def count_recall(self, ids: list[str]) -> None:
        self._recall.usage.record(ids)

    def intentions(self) -> list[tuple[str, list[str], str]]:
        self._prepare(["own"], 0, surely=True)
        return [(row.id, row.entry.triggers, row.text) for row in self._recall.intentions()]

    def store(self, content: str, gist: str, replaces: list[str], links: list[str], source: str) -> str:
        with self._locks["own"]:
            self._sync("own", surely=True)
            for memory_id in (*replaces, *links):
                self._find(memory_id)
            same, corrected, similar = self._recall.compare(content)
            if same and not (replaces or links):
                self._recall.usage.record([same[0].id])
                return f"Already remembered, as {same[0].id}."
            replaces = replaces or [row.id for row in corrected if len(corrected) == 1]
            # Left beside its twin, it would come back into recall when the other is corrected.
            twins = [row.id for row in same if row.id not in replaces]
            stored = notes.write(
                self._layout, content, gist=gist, source=source, replaces=replaces + twins, links=links
            )
            self._prepare(["own"], 0, surely=True)
        remarks = [f"It replaces {old}: {self._find(old).text}" for old in replaces] or [
            f"If it corrects {row.id}, store it again with that in `replaces`: {row.text}" for row in similar[:2]
        ]
        return "\n".join([f"Remembered as {stored}.", *remarks])

    def read(self, memory_id: str, file: str = "") -> str:
        self._prepare(["own", "history"], 0, surely=True)
        row = self._find(memory_id, file)
        if row.file.lower().endswith(".md"):
            return (self._layout.agent / row.file).read_text(encoding="utf-8-sig", errors="replace")
        if row.kind == "imported":
            return imports.text_of(self._layout, memory_id)
        return "\n".join(part.text for part in self._history.rows("id = ? ORDER BY part", memory_id))

    def edit(self, memory_id: str, file: str, before: str, text: str) -> None:
        if self.read(memory_id, file) != before:
            raise Problem("Not saved: it has changed since you opened it. Copy your text, and open it again.")
        if not text.strip():
            raise Problem("Not saved: it is empty. Forget it instead.")
        if file.lower().endswith(".md"):
            notes.parse(self._layout, self._layout.agent / file, text)
            write_atomically(self._layout.agent / file, text.encode(errors="replace"))
        elif self._layout.agent / file == self._layout.imported:
            imports.rewrite(self._layout, memory_id, text)
        else:
            raise Problem("A record of what happened cannot be edited, only forgotten.")
        self._prepare(["own"], 0, surely=True)

    def forget(self, memory_id: str, file: str = "") -> None:
        self._prepare(["own", "history"], 0, surely=True)
        row = self._find(memory_id, file)
        staging.drop_copies(self._layout, row.text)
        if row.file.lower().endswith(".md"):
            (self._layout.agent / row.file).unlink()
        elif row.kind == "imported":
            imports.rewrite(self._layout, memory_id, None)
        else:
            self._layout.make()
            append_line(self._layout.forgotten, {"id": memory_id}, durable=True)
        self._prepare(["own", "history"], 0, surely=True)
        self._own.scrub()
        self._history.scrub()

    def search_library(
        self, query: str, limit: int, collection: str = "", patience: float = 0, most_books: int = routing.BOOKS_READ
    ) -> tuple[list[Passage], str]:
        caveat = self._prepare(["library"], patience)
        books = {book.id: book for book in self._layout.catalogue.value.books}
        found = routing.search_library(self._library, self._meaning, books, query, limit, collection, most_books)
        return found, caveat or self._caveat(["library"])

    def stats(self) -> dict[str, Any]:
        for part in self._shelves:
            self._sync(part, surely=True)
        by_kind = "SELECT kind, count(*) FROM passages WHERE part = 0 GROUP BY kind"
        own = dict(self._own.query(by_kind))
        return {
            "memories": sum(own.values()),
            "kinds": own,
            "records": dict(self._history.query(by_kind)),
            "replaced": len(self._recall.replaced()),
            "recalls": self._recall.usage.counts.total(),
            "staged": len(self._layout.staged.value.notes),
            "books": len(self._library.stamps),
            "not_embedded": sum(shelf.size - shelf.filed()[0] for shelf in self._shelves.values()),
            "problems": [*self._sources.problems.values(), *filter(None, [self._layout.staged.problem])],
        }

    def clear(self) -> None:
        for part, shelf in self._shelves.items():
            with self._embedding, self._locks[part]:
                shelf.clear()

    def sleep(self, phase: str) -> str:
        with self._locks["own"]:
            self._sync("own", surely=True)
            return str(getattr(Sleep(self._layout, self._own, self._recall), phase)())

    def _find(self, memory_id: str, file: str = "") -> Row:
        condition = "id = ? AND part = 0 AND ? IN ('', file)"
        rows = [row for shelf in (self._own, self._history) for row in shelf.rows(condition, memory_id, file)]
        if not rows:
            raise Problem(f"No memory has the id {memory_id!r}. A search shows the ids.")
        if len(rows) > 1:
            raise Problem(f"{' and '.join(row.file for row in rows)} share the id {memory_id!r}. Change it in one.")
        return rows[0]

    def _sync(self, part: str, *, surely: bool = False) -> None:
        with self._locks[part]:
            if part == "own":
                self._sources.sync_own(self._own, surely=surely)
            elif part == "history":
                self._sources.sync_history(self._history)
            else:
                self._sources.sync_library(self._library)

    def _prepare(
        self, parts: list[str], patience: float, *, surely: bool = False, backlog: int | None = WORTH_WAITING_FOR
    ) -> str:
        deadline = time.monotonic() + patience
        for part in parts:
            self._sync(part, surely=surely)
        self._in_use.update(parts)
        if (caveat := self._caveat(parts)) or any(self._shelves[part].removed(1) for part in parts):
            self._meaning.want()
        while caveat and time.monotonic() < deadline and not self._meaning.failed_at:
            if backlog and self._meaning.parts and sum(self._shelves[part].backlog() for part in parts) > backlog:
                break
            time.sleep(0.05)
            caveat = self._caveat(parts)
        return self._caveat(parts) if caveat else ""

    def _caveat(self, parts: list[str]) -> str:
        shelves = [shelf for part in parts if (shelf := self._shelves[part]).size]
        if shelves and not self._meaning.parts:
            return f"Searching by keyword only: {self._meaning.state}."
        left = sum(shelf.backlog() or not self._meaning.ready_for(shelf) for shelf in shelves)
        return f"Searching partly by keyword only: {counted(left, 'passage')} still to embed." if left else ""
