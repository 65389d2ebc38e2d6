"""Things that can be dropped, found first so that they can be shown before anything goes."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from me.store.files import DRAFT_PREFIX

BLOCK = 512


@dataclass(frozen=True)
class Litter:
    kind: str
    path: Path
    size: int
    drop: Callable[[], None] | None
    """None for what has to stay for now."""
    note: str = ""


def whole(kind: str, path: Path, note: str = "") -> Litter:
    return Litter(kind, path, size_of([path]), lambda: _remove_at_once(path), note)


def staying(kind: str, path: Path, why: str) -> Litter:
    return Litter(kind, path, 0, None, why)


def size_of(paths: Iterable[Path]) -> int:
    """A file with several names counts a share for each."""
    total = 0
    for path in paths:
        with suppress(OSError):
            status = path.lstat()
            if path.is_dir() and not path.is_symlink():
                total += status.st_blocks * BLOCK + size_of(path.iterdir())
            else:
                total += status.st_blocks * BLOCK // status.st_nlink
    return total


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _remove_at_once(path: Path) -> None:
    """If we are killed meanwhile, what remains is a leftover, and no half of an index or an agent."""
    remove(path.rename(path.with_name(f"{DRAFT_PREFIX}{secrets.token_hex(6)}")))


def changed_before(path: Path, when: float) -> bool:
    try:
        return os.lstat(path).st_mtime < when
    except OSError:
        return False
