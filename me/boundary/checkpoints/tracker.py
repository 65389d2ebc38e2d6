"""Bring the index up to date with the workspace, and say what changed."""

import errno
import os
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress

from me.boundary.checkpoints.entries import ABSENT, Entry, Record, read_regular, stamp_of, storable_inode
from me.boundary.checkpoints.index import Index
from me.boundary.checkpoints.inotify import Watcher
from me.boundary.checkpoints.mappings import mapped_inodes
from me.boundary.checkpoints.store import Closed, Store
from me.boundary.checkpoints.survey import Finding, Scope, Survey, TooLarge, uncopied
from me.store.files import TICK_NS


class Tracker:
    def __init__(self, scope: Scope, store: Store, index: Index, watch: bool) -> None:
        self._scope, self._store, self._index = scope, store, index
        self.too_large: str | None = None
        self.scan_reason = None if watch else "watching is turned off"
        self._watcher: Watcher | None = None
        self._suspects: set[bytes] = set()
        self._mapped: set[int] = set()
        self._root: tuple[int, int] | None = None
        self._synced_root: tuple[int, int] | None = None  # None: the next look has to take in everything.
        if watch:
            try:
                self._watcher = Watcher()
            except OSError as error:
                self.scan_reason = f"inotify is not available ({error.strerror})"

    def changes(self, suspects: Collection[bytes], find_mapped: bool) -> Iterator[tuple[bytes, Entry, Entry]]:
        """Update the index, yielding each path with its old and new entry. Call `committed` once that is stored."""
        synced_root, self._synced_root = self._synced_root, None
        self._root = self._root_identity()
        touched, inodes = self._watcher.drain() if self._watcher else ({b""}, set())
        inodes |= self._mapped
        if find_mapped:
            self._mapped = mapped_inodes()
        self._suspects |= {*touched, *suspects, *self._index.paths_of(inodes | self._mapped)}
        if synced_root is None or synced_root != self._root:
            self._suspects.add(b"")

        for path, old, new, revealed in self._survey():
            if self._scope.closed.is_set():
                raise Closed
            new = new or self._read(path)
            if new != old:
                self._index.replace(path, old, new)
            if new.entry != old.entry and not revealed:
                yield path, old.entry, new.entry

    def committed(self) -> None:
        self._suspects, self._synced_root = set(), self._root

    def stop_watching(self, why: str) -> None:
        if self._watcher:
            self._watcher.close()
            self._watcher, self.scan_reason = None, why

    def _survey(self) -> list[Finding]:
        # Past the caps, the files already covered are still followed, so that the step that went past can be undone.
        survey = Survey(self._scope, self._index, self._watcher, self._suspects, known_only=bool(self.too_large))
        try:
            findings = survey.run({b""} if b"" in self._suspects else self._suspects)
        except TooLarge as problem:
            self.too_large = str(problem)
            self.stop_watching(self.too_large)
            self._suspects = {b""}
            return self._survey()
        if self._watcher and self._watcher.failure:
            self.stop_watching(self._watcher.failure)
        return findings

    def _root_identity(self) -> tuple[int, int] | None:
        with suppress(OSError):
            status = os.stat(self._scope.root)
            return status.st_dev, status.st_ino
        return None

    def _read(self, path: bytes) -> Record:
        absolute, cap, started = self._scope.absolute(path), self._scope.limits.file_bytes, time.time_ns()
        try:
            status = os.lstat(absolute)
            if stat.S_ISLNK(status.st_mode):
                data = os.readlink(absolute)
            else:
                try:
                    status, data = read_regular(absolute, cap)
                except PermissionError:
                    return uncopied(status, "unreadable")
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return ABSENT  # Removed or replaced just now; the next look sees what took its place.
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
                raise
            return Record(stat.S_IFREG, gap="unreadable")
        if not stat.S_ISLNK(status.st_mode) and not stat.S_ISREG(status.st_mode):
            return ABSENT
        if status.st_size > cap:
            return uncopied(status, "large")
        stamp = stamp_of(status) if status.st_ctime_ns < started - TICK_NS else None
        return Record(status.st_mode, self._store.put(data), "", len(data), storable_inode(status.st_ino), stamp)
