"""Nearest neighbours. Chroma gets vectors and kinds, never a memory's text."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import chromadb
from chromadb.config import Settings
from chromadb.errors import NotFoundError

from me.errors import Problem
from me.memory.helper.damage import discard
from me.memory.helper.shelf import Shelf, Vectors

SERVER_SECONDS = 5
USUAL_PORT = 8000


class Chroma:
    def __init__(self, folder: Path, url: str | None) -> None:
        self._path, self._url = folder / "chroma", url and _in_full(url)
        self._opening = folder / "opening-chroma"
        """Damaged files can abort the process. If this outlives one, they are not tried again."""
        self._collections: dict[str, chromadb.Collection] = {}
        settings = Settings(anonymized_telemetry=False)
        if self._opening.exists():
            shutil.rmtree(self._path, ignore_errors=True)
        with self._guarded(), self._at_risk():
            if self._url:
                self._client = chromadb.HttpClient(self._url, settings=settings)
                # It has no setting for this, and would wait for ever.
                self._client._server._session.timeout = SERVER_SECONDS  # type: ignore[attr-defined]
            else:
                self._client = chromadb.PersistentClient(self._path, settings)

    def knows(self, shelf: Shelf) -> bool:
        return shelf.edition in self._collections

    def open(self, shelf: Shelf) -> None:
        """A collection that does not agree with its shelf is begun again, from the vectors that the shelf keeps."""
        with self._guarded(), self._at_risk():
            with suppress(NotFoundError):
                collection = self._client.get_collection(shelf.name, embedding_function=None)
                filed, unsure = shelf.filed()
                if (collection.metadata or {}).get(
                    "edition"
                ) == shelf.edition and 0 <= collection.count() - filed <= unsure:
                    self._collections[shelf.edition] = collection
                    return
                self._client.delete_collection(shelf.name)
            shelf.unfile()
            self._collections[shelf.edition] = self._client.create_collection(
                shelf.name,
                configuration={"hnsw": {"space": "ip"}},
                metadata={"edition": shelf.edition},
                embedding_function=None,
            )

    def add(self, shelf: Shelf, rows: list[int], kinds: list[str], vectors: Vectors) -> None:
        with self._guarded():
            self._collections[shelf.edition].upsert(list(map(str, rows)), vectors, [{"kind": it} for it in kinds])

    def remove(self, shelf: Shelf, rows: list[int]) -> None:
        with self._guarded():
            self._collections[shelf.edition].delete(list(map(str, rows)))

    def nearest(self, shelf: Shelf, vector: Vectors, count: int, kind: str) -> list[int]:
        with self._guarded():
            found = self._collections[shelf.edition].query(
                vector, n_results=count, where={"kind": kind} if kind else None, include=[]
            )
        return list(map(int, found["ids"][0]))

    @contextmanager
    def _at_risk(self) -> Iterator[None]:
        self._opening.touch()
        try:
            yield
        finally:
            self._opening.unlink(missing_ok=True)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # a panic in Chroma's Rust is no Exception
            if type(error).__module__ == "sqlite3":
                raise
            if self._url:
                raise Problem(
                    f"the Chroma server at {self._url} fails ({error}). Check chroma_url in settings.json"
                ) from None
            discard(self._path)


def _in_full(url: str) -> str:
    """Only of a whole address does Chroma's client keep the path, which a proxy may need."""
    parts = urlsplit(url if "//" in url else f"http://{url}")
    port = "" if parts.port or parts.scheme == "https" else f":{USUAL_PORT}"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{port}{parts.path.rstrip('/')}"
