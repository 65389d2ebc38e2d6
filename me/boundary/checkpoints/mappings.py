"""Files that a running command can write through memory, which raises no event and may move no timestamp."""

import os
import re
from contextlib import suppress

from me.boundary.checkpoints.entries import storable_inode

SHARED_WRITABLE = re.compile(rb"w[-x]s \S+ \S+ (\d+) ")


def mapped_inodes() -> set[int]:
    """The inodes that this process's descendants have mapped for writing. Empty where there is no /proc."""
    inodes: set[int] = set()
    processes = _children("self")
    while processes:
        process = processes.pop()
        processes += _children(process)
        inodes.update(storable_inode(int(inode)) for inode in SHARED_WRITABLE.findall(_read(f"/proc/{process}/maps")))
    return inodes - {0}


def _children(process: str) -> list[str]:
    try:
        threads = os.listdir(f"/proc/{process}/task")
    except OSError:
        return []
    return [child for thread in threads for child in _read(f"/proc/{process}/task/{thread}/children").decode().split()]


def _read(path: str) -> bytes:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.readall()
    return b""
