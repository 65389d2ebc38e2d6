"""Search by meaning: the embedder and Chroma, loaded in the background when first wanted."""

import base64
import threading
import time
import traceback
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from me.errors import Problem
from me.memory.helper.shelf import Shelf
from me.store.document import Document
from me.store.schemas import Settings
from me.text import one_line

if TYPE_CHECKING:
    from me.memory.helper.chroma import Chroma
    from me.memory.helper.embedder import Embedder

RETRY_SECONDS = 60.0
COMPARED_TEXTS_KEPT = 4096
EMBEDDED_AT_ONCE, WORDS_AT_ONCE, FILED_AT_ONCE = 64, 512, 256
"""Chroma holds the GIL while it files, for a millisecond or two a row."""


class Meaning:
    def __init__(self, folder: Path, settings: Document[Settings]) -> None:
        self.parts: tuple[Embedder, Chroma] | None = None
        self.state = "the embedding model is loading"
        """Why there are no parts."""
        self.downloading = False
        self.failed_at = 0.0
        self.work_waiting = threading.Event()
        self._folder = folder
        self._settings = settings
        self._loading = threading.Lock()
        self._embedder: Embedder | None = None
        self._fetching = threading.Lock()
        self._vector = lru_cache(COMPARED_TEXTS_KEPT)(lambda text: self._model().embed([text])[0])

    def similarities(self, query: str, texts: list[str]) -> list[float]:
        """Cosines. They need no Chroma, which takes longer to load than the embedder."""
        return [float(self._vector(query) @ self._vector(text)) for text in texts]

    def embed(self, texts: list[str]) -> list[str]:
        """Each as 16-bit floats in base64."""
        return [base64.b64encode(it.astype("float16").tobytes()).decode() for it in self._model().embed(texts)]

    def want(self) -> None:
        rested = not self.failed_at or time.monotonic() - self.failed_at > RETRY_SECONDS
        if not self.parts and rested and self._loading.acquire(blocking=False):
            self.failed_at, self.state = 0.0, "the embedding model is loading"
            threading.Thread(target=self._load, daemon=True).start()
        self.work_waiting.set()

    def fail(self, error: Exception) -> None:
        if not isinstance(error, Problem):
            traceback.print_exception(error)
        self.parts, self.state, self.failed_at = None, one_line(str(error), 400), time.monotonic()

    def ready_for(self, shelf: Shelf) -> "tuple[Embedder, Chroma] | None":
        parts = self.parts
        return parts if parts and parts[1].knows(shelf) else None

    def advance(self, shelf: Shelf) -> bool:
        """Do a little of what the shelf is waiting for. False when there is nothing to do."""
        if not (parts := self.parts):
            return False
        embedder, chroma = parts
        if not chroma.knows(shelf):
            chroma.open(shelf)
        if gone := shelf.removed(FILED_AT_ONCE):
            chroma.remove(shelf, gone)
            shelf.confirm_removed(gone)
        if texts := shelf.unembedded(EMBEDDED_AT_ONCE):
            shelf.keep_vectors(list(texts), embedder.embed(list(texts.values())))
        rows, kinds, vectors = shelf.unfiled(FILED_AT_ONCE)
        if len(rows) == FILED_AT_ONCE or (rows and len(texts) < EMBEDDED_AT_ONCE):
            chroma.add(shelf, rows, kinds, vectors)
            shelf.confirm_filed(rows)
        if words := {} if texts else shelf.unembedded_words(WORDS_AT_ONCE):
            shelf.keep_word_vectors(list(words), embedder.embed(list(words.values())))
        return bool(gone or texts or rows or words)

    def _model(self) -> "Embedder":
        def report(progress: str) -> None:
            self.downloading, self.state = True, f"the embedding model is downloading ({progress})"

        with self._fetching:
            if self._embedder is None:
                from me.memory.helper import embedder

                folder = self._settings.checked().embedding_model_folder
                state = self.state
                try:
                    self._embedder = (
                        embedder.from_folder(Path(folder).expanduser()) if folder else embedder.from_hub(report)
                    )
                finally:
                    self.downloading, self.state = False, state
            return self._embedder

    def _load(self) -> None:
        try:
            model = self._model()

            from me.memory.helper.chroma import Chroma

            self.parts = model, Chroma(self._folder, self._settings.checked().chroma_url)
        except Exception as error:
            self.fail(error)
        finally:
            self._loading.release()
            self.work_waiting.set()
