"""Writes that a crash cannot tear."""

import fcntl
import json
import os
import re
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

# A file can change again within one tick of its timestamps, which on FAT is 2 s. A stamp that young proves nothing.
TICK_NS = 2_000_000_000
DRAFT_FILE = re.compile(r"\.me-[0-9a-f]{12}\.tmp")
DRAFT_PREFIX = ".me-draft-"
"""Of a folder that is being made or removed. `me gc` drops those that a crash has left."""


def home_folder(given: Path | None = None) -> Path:
    return (given or Path(os.environ.get("ME_HOME") or "~/.me")).expanduser().resolve()


def private_folder(path: Path) -> Path:
    """Create a folder, and its missing parents, for the owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


@contextmanager
def drafted(path: Path, data: bytes, mode: int = 0o600) -> Iterator[Path]:
    """A file beside `path` that holds the data, safely on disk. It is locked for as long as it is in use."""
    while True:
        draft = path.with_name(f".me-{os.urandom(6).hex()}.tmp")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                with suppress(OSError):
                    fcntl.flock(file, fcntl.LOCK_EX)
                if os.path.lexists(draft):  # else a scan took it for abandoned before it was locked
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                    yield draft
                    return
        finally:
            draft.unlink(missing_ok=True)


def try_lock(file: IO[Any] | int, how: int = fcntl.LOCK_EX) -> bool:
    """False if someone else holds it."""
    try:
        fcntl.flock(file, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_locked(path: Path | bytes) -> bool:
    with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        return not try_lock(file, fcntl.LOCK_SH)
    return False


def drop_if_abandoned(draft: bytes) -> None:
    """Only while holding its lock. So where there are no locks, it stays."""
    with suppress(OSError), open(os.open(draft, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode) and try_lock(file, fcntl.LOCK_SH):
            os.unlink(draft)


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    with drafted(path, data, mode) as draft:
        draft.replace(path)


@contextmanager
def folder_lock(path: Path) -> Iterator[None]:
    """Our own writers take turns by this, across threads and processes."""
    folder = os.open(private_folder(path), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def encode_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def read_object(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def append_line(path: Path, value: object, *, durable: bool = False) -> None:
    append_lines(path, [value], durable=durable)


def append_lines(path: Path, values: Iterable[object], *, durable: bool = False) -> None:
    """Add JSON lines. A line that a crash cut short is closed first, so that it spoils no other."""
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
        torn = file.tell() > 0 and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
        file.write(b"\n" * torn + b"".join(encode_json(value) + b"\n" for value in values))
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read_lines(path: Path, from_end: int | None = None) -> Iterator[dict[str, Any]]:
    """The whole lines of a JSON Lines file. A missing file has none."""
    if not path.exists():
        return
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - from_end, 0) if from_end else 0)
        for line in file:
            try:
                value = json.loads(line)
            except ValueError:
                continue
            if isinstance(value, dict):
                yield value


def last_lines(path: Path, count: int, longest: int = 4096) -> list[dict[str, Any]]:
    """The last whole lines of a JSON Lines file, however long it is."""
    return list(deque(read_lines(path, from_end=count * longest), count))
