"""Compare parts of the workspace with the index by status alone, so that too large a one is refused unread."""

import os
import stat
import threading
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from me.boundary.checkpoints.coverage import FOLDER_GAPS, HISTORY_NAMES, MB, PARTIAL, Limits, is_generated
from me.boundary.checkpoints.entries import ABSENT, Record, ancestors, join, split, stamp_of, storable_inode
from me.boundary.checkpoints.index import Index
from me.boundary.checkpoints.inotify import Watcher
from me.boundary.checkpoints.store import Closed, Unusable
from me.store.files import DRAFT_FILE, drop_if_abandoned


@dataclass(frozen=True)
class Scope:
    root: bytes
    own: frozenset[bytes]  # me-tui's folders inside the workspace.
    limits: Limits
    closed: threading.Event

    def absolute(self, path: bytes) -> bytes:
        return self.root + b"/" + path


class Finding(NamedTuple):
    path: bytes
    old: Record
    new: Record | None  # None: a file or link that has to be read.
    revealed: bool  # It lies in a folder that was left out until now, so it is not known to be new.


class TooLarge(Unusable):
    pass


class Survey:
    """`suspects` are read whatever their status says. With `known_only`, no other new path is taken in."""

    def __init__(
        self, scope: Scope, index: Index, watcher: Watcher | None, suspects: Collection[bytes], known_only: bool
    ) -> None:
        self._scope, self._index, self._watcher = scope, index, watcher
        self._suspects, self._known_only = suspects, known_only
        self._sealed = watcher.sealed if watcher else set()
        self._findings: list[Finding] = []
        self._pending: list[tuple[bytes, Record, bool]] = []
        self._files_found = self._bytes_found = 0

    def run(self, paths: Iterable[bytes]) -> list[Finding]:
        """Look at these paths and everything below them."""
        starts = {path for path in paths if self._is_covered(split(path)[0])}
        if b"" in starts:
            self._visit_root()
        else:
            outermost = (path for path in starts if starts.isdisjoint(ancestors(path)))
            self._pending = [(path, self._index.get(path), False) for path in outermost]
        while self._pending:
            if self._scope.closed.is_set():
                raise Closed
            self._visit(*self._pending.pop())
        files, size = self._index.totals()
        files -= sum(bool(finding.old.mode) for finding in self._findings)
        size -= sum(finding.old.size for finding in self._findings)
        self._check_size(files + self._files_found, size + self._bytes_found)
        return self._findings

    def _is_covered(self, folder: bytes) -> bool:
        # One that is new or gone has an event of its own.
        return not folder or self._index.get(folder).entry.is_folder

    def _visit_root(self) -> None:
        try:
            self._status(b"", watch=True)
            names = os.listdir(self._scope.root)
        except FileNotFoundError:
            names = []
        except OSError as error:
            raise Unusable(f"the workspace cannot be read ({error.strerror}); mend it and start again") from error
        self._enter(b"", names, revealed=False)

    def _visit(self, path: bytes, old: Record, revealed: bool) -> None:
        name = split(path)[1]
        if name == PARTIAL or (name.startswith(b".me-") and DRAFT_FILE.fullmatch(os.fsdecode(name))):
            drop_if_abandoned(self._scope.absolute(path))  # Ours, and nobody's change. A crash may have left it.
            return
        if self._known_only and not old.mode and path not in self._suspects:
            return
        gap = "history" if name in HISTORY_NAMES else "own" if path in self._scope.own else ""
        try:
            status = self._status(path, watch=not gap)
        except (FileNotFoundError, NotADirectoryError):
            self._found(path, old, ABSENT, revealed)
            return
        except OSError:
            self._found(path, old, old if old.mode else Record(stat.S_IFREG, gap="unreadable"), revealed)
            return
        kind = stat.S_IFMT(status.st_mode)
        if kind == stat.S_IFDIR:
            gap = gap or FOLDER_GAPS.get(name, "")
        elif kind not in (stat.S_IFREG, stat.S_IFLNK):
            gap = gap or "special"

        if gap:
            self._found(path, old, Record(kind, gap=gap), revealed)
        elif kind == stat.S_IFDIR:
            self._visit_folder(path, old, status, revealed)
        elif status.st_size > self._scope.limits.file_bytes:
            self._found(path, old, uncopied(status, "large"), revealed)
        elif old.stamp != stamp_of(status) or path in self._suspects:
            self._bytes_found += status.st_size
            self._found(path, old, None, revealed)

    def _visit_folder(self, path: bytes, old: Record, status: os.stat_result, revealed: bool) -> None:
        absolute, was_covered = self._scope.absolute(path), old.entry.is_folder
        try:
            names = os.listdir(absolute)
        except OSError:  # What it held is hidden, not deleted.
            self._found(path, old, Record(status.st_mode, gap="" if was_covered else "unreadable"), revealed)
            return
        # A marker dropped into a covered folder must not take its files out of the checkpoints.
        if not was_covered and is_generated(absolute, names):
            self._found(path, old, Record(stat.S_IFDIR, gap="dependencies"), revealed)
            self._sealed.add(path)
        else:
            self._sealed.discard(path)
            self._found(path, old, Record(status.st_mode), revealed)
            self._enter(path, names, revealed or bool(old.gap))

    def _enter(self, folder: bytes, names: list[bytes], revealed: bool) -> None:
        known = self._index.children(folder)
        self._pending += [(join(folder, name), known.pop(name, ABSENT), revealed) for name in names]
        for name, old in known.items():
            self._found(join(folder, name), old, ABSENT, revealed)

    def _status(self, path: bytes, watch: bool) -> os.stat_result:
        absolute = self._scope.absolute(path)
        status = os.lstat(absolute)
        watchable = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
        if watch and watchable and self._watcher and self._watcher.watch(path, absolute, status):
            return os.lstat(absolute)
        return status

    def _found(self, path: bytes, old: Record, new: Record | None, revealed: bool) -> None:
        if new == old:
            return
        if old.entry.is_folder and not (new and new.entry.is_folder):
            self._findings += [Finding(inner, record, ABSENT, False) for inner, record in self._index.below(path)]
        self._findings.append(Finding(path, old, new, revealed))
        self._files_found += new != ABSENT
        self._check_size(self._files_found, self._bytes_found)

    def _check_size(self, files: int, size: int) -> None:
        limits = self._scope.limits
        if not self._known_only and (files > limits.files or size > limits.total_bytes):
            cap = f"{limits.files:,} files" if files > limits.files else f"{limits.total_bytes / MB:,.0f} MB"
            raise TooLarge(f"the workspace holds over {cap}; start in a smaller folder")


def uncopied(status: os.stat_result, gap: str) -> Record:
    """A file that is not read. Its status stands in for the digest, so that a change still shows."""
    identity = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    return Record(status.st_mode, identity, gap, inode=storable_inode(status.st_ino))
