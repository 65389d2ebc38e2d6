"""A JSON file that a person, the agent and the runtime may all edit at once without losing an edit."""

import ctypes
import errno
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from me.errors import Problem
from me.store.document import Document, Schema, parse, serialise
from me.store.files import drafted, folder_lock

REVISIONS_KEPT = 512
PATIENCE = 0.1
"""Seconds given to an editor that writes in place, and so shows a cut file for a moment."""
AT_CURRENT_DIRECTORY, RENAME_NOREPLACE, RENAME_EXCHANGE = -100, 1, 2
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
        """While the file is invalid, the change is kept in memory, to be merged once it is mended."""
        with folder_lock(self.path.parent), self.guard():
            try:
                on_disk, valid = self._take_in(self.path), True
            except Problem:
                on_disk, valid = None, False
            with self._reading:
                draft = self._value.model_copy(deep=True)
                change(draft)
                self._value, self.behind = draft, True
            with suppress(Problem):
                while valid and (on_disk := self._publish(on_disk)):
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

    def _take_in(self, path: Path) -> bytes | None:
        """An editor may have cut the file short, or moved it aside, for a moment."""
        deadline = time.monotonic() + PATIENCE * bool(self._bases)
        while True:
            try:
                data = path.read_bytes()
                saved = parse(self.schema, data, self.path)
            except (Problem, FileNotFoundError) as error:
                if time.monotonic() < deadline:
                    time.sleep(0.002)
                    continue
                if isinstance(error, FileNotFoundError):
                    return None
                raise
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
            if not hasattr(_libc(), "renameat2"):
                draft.replace(self.path)
            elif not _rename(draft, self.path, RENAME_EXCHANGE):
                if not _rename(draft, self.path, RENAME_NOREPLACE):
                    if ctypes.get_errno() == errno.EEXIST:
                        return data
                    draft.replace(self.path)  # a filesystem that can do neither
            elif draft.read_bytes() != expected:
                try:
                    self._take_in(draft)
                except Problem:
                    self.behind = True
                    _rename(draft, self.path, RENAME_EXCHANGE)  # an invalid save is left as it is
                    raise
                return data
        return None


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _rename(one: Path, other: Path, how: int) -> bool:
    """Linux can swap two files in one step, or refuse to replace one. Python has no word for either."""
    names = (AT_CURRENT_DIRECTORY, os.fsencode(one), AT_CURRENT_DIRECTORY, os.fsencode(other))
    return bool(_libc().renameat2(*names, how) == 0)
