"""A JSON file that a person, the agent and the runtime may all edit at once without losing an edit."""

import ctypes
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from me.errors import Problem
from me.store.document import Document, Schema, parse, serialise
from me.store.files import drafted, folder_lock

REVISIONS_KEPT = 512
PATIENCE = 0.1
"""Seconds given to an editor that writes in place, and so shows a cut file for a moment."""
AT_CURRENT_DIRECTORY, RENAME_EXCHANGE = -100, 2
MISSING = object()


class Revised(Schema):
    revision: int | None = None
    """Tells which version a save began from. A file without it replaces all that came before."""


R = TypeVar("R", bound=Revised)


def merge(base: Any, theirs: Any, ours: Any) -> Any:
    """Both sides' changes to `base`. Where they changed the same thing, theirs stands."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if all(isinstance(it, dict) for it in (base, theirs, ours)):
        merged = {key: merge(*(it.get(key, MISSING) for it in (base, theirs, ours))) for key in theirs | ours}
        return {key: value for key, value in merged.items() if value is not MISSING}
    if all(isinstance(it, list) for it in (base, theirs, ours)):
        before, now, saved = ({json.dumps(item): item for item in it} for it in (base, ours, theirs))
        kept = [item for key, item in saved.items() if key in now or key not in before]
        return kept + [item for key, item in now.items() if key not in before and key not in saved]
    return theirs


class MergingDocument(Document[R]):
    """An editor takes no lock, and may save a version that it opened long ago. Such a save is merged with what was
    written since, and a save that lands while we write is caught and merged too."""

    def __init__(self, path: Path, schema: type[R]) -> None:
        super().__init__(path, schema)
        self._bases: dict[int, dict[str, Any]] = {}
        self.behind = False
        """Whether the file lacks something that the value has."""

    def reconcile(self) -> None:
        """Blocks. Write back what a stale save left out."""
        if self.value and self.behind and not self.problem:
            self.update(lambda it: None)

    def update(self, change: Callable[[R], object]) -> None:
        with folder_lock(self.path.parent):
            on_disk = self._take_in(self.path) if self.path.exists() else None
            with self._reading:
                draft = self._value.model_copy(deep=True)
                change(draft)
                self._value = draft
            while on_disk := self._publish(on_disk):
                pass

    def _adopt(self, saved: R) -> R:
        theirs, latest = saved.model_dump(), self._value.revision
        base = self._bases.get(saved.revision) if saved.revision is not None else None
        if saved.revision is not None:
            self._bases[saved.revision] = theirs
        if base is None or latest is None:
            self.behind = False
            return saved
        merged = self.schema.model_validate(merge(base, theirs, self._value.model_dump()))
        self.behind = merged != saved
        return merged

    def _take_in(self, path: Path) -> bytes:
        deadline = time.monotonic() + PATIENCE
        while True:
            data = path.read_bytes()
            try:
                saved = parse(self.schema, data, self.path)
            except Problem:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.002)
                continue
            with self._reading:
                self._value = self._adopt(saved)
            return data

    def _publish(self, expected: bytes | None) -> bytes | None:
        """Put the value in place. If that displaced a save that we had not seen, take it in, and give what we wrote."""
        with self._reading:
            revision = max(self._bases, default=self._value.revision or 0) + 1
            self._value = self._value.model_copy(update={"revision": revision})
            self._bases[revision], data, self.behind = self._value.model_dump(), serialise(self._value), False
            self._bases.pop(revision - REVISIONS_KEPT, None)
        with drafted(self.path, data) as draft:
            if expected is None or not _exchange(draft, self.path):
                draft.replace(self.path)
            elif draft.read_bytes() != expected:
                try:
                    self._take_in(draft)
                except Problem:
                    _exchange(draft, self.path)  # an invalid save is left as it is
                    raise
                return data
        return None


def _exchange(one: Path, other: Path) -> bool:
    """Linux can swap two files in one step. Python has no word for it."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None)
    names = (AT_CURRENT_DIRECTORY, os.fsencode(one), AT_CURRENT_DIRECTORY, os.fsencode(other))
    return swap is not None and swap(*names, RENAME_EXCHANGE) == 0
