"""The state of one path. Paths are bytes, relative to the workspace, whose own path is empty."""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple


class Entry(NamedTuple):
    """What undo compares and restores. The default is a path that does not exist."""

    mode: int = 0
    digest: str = ""  # Of a file's bytes or a link's target.
    gap: str = ""  # Why no copy is kept: a key of coverage.WHY.

    @property
    def is_folder(self) -> bool:
        """Whether this is a folder whose contents are covered."""
        return stat.S_ISDIR(self.mode) and not self.gap

    def same_content(self, other: "Entry") -> bool:
        return (stat.S_IFMT(self.mode), self.digest, self.gap) == (stat.S_IFMT(other.mode), other.digest, other.gap)


class Record(NamedTuple):
    """An entry in the index, with what tells cheaply that it still holds."""

    mode: int = 0
    digest: str = ""
    gap: str = ""
    size: int = 0
    inode: int = 0
    stamp: int | None = None

    @property
    def entry(self) -> Entry:
        return Entry(self.mode, self.digest, self.gap)


ABSENT = Record()


def stamp_of(status: os.stat_result) -> int:
    # ctime is in it because no program can set it back.
    return hash((status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def storable_inode(inode: int) -> int:
    """SQLite's integers are signed, and overlayfs uses the top bit."""
    return inode & (2**63 - 1)


def split(path: bytes) -> tuple[bytes, bytes]:
    folder, _, name = path.rpartition(b"/")
    return folder, name


def join(folder: bytes, name: bytes) -> bytes:
    return folder + b"/" + name if folder else name


def ancestors(path: bytes) -> Iterator[bytes]:
    """The folders above a path, nearest first, without the workspace itself."""
    while path := split(path)[0]:
        yield path


def read_regular(path: bytes, limit: int) -> tuple[os.stat_result, bytes]:
    """Read up to `limit` bytes, without following a link or waiting on a pipe. Other kinds of file read as empty."""
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
        status = os.fstat(file.fileno())
        return status, file.read(min(status.st_size, limit)) if stat.S_ISREG(status.st_mode) else b""
