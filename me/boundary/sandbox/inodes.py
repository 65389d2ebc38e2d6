"""Tells whether any of some paths has been made, replaced or removed, mostly from their folders alone."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from me.store.files import TICK_NS


class Inodes:
    def __init__(self, paths: Iterable[Path]) -> None:
        self._folders: dict[str, dict[str, int]] = {}
        self._stamps: dict[str, tuple[int, int] | None] = {}
        for path in paths:
            self._folders.setdefault(str(path.parent), {})[str(path)] = _inode(str(path))

    def changed(self) -> bool:
        for folder, inodes in self._folders.items():
            stamp = _stamp(folder)
            if stamp is None or stamp != self._stamps.get(folder):
                if any(_inode(path) != inode for path, inode in inodes.items()):
                    return True
                self._stamps[folder] = stamp
        return False


def _stamp(folder: str) -> tuple[int, int] | None:
    """It moves with each change to the folder's entries. None if it is too young to show that."""
    try:
        status = os.stat(folder)
    except OSError:
        return 0, 0
    return (status.st_ino, status.st_ctime_ns) if status.st_ctime_ns < time.time_ns() - TICK_NS else None


def _inode(path: str) -> int:
    try:
        return os.lstat(path).st_ino
    except OSError:
        return 0
