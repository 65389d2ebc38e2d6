"""Which paths may have changed, according to Linux.

The kernel queues an event before the writer's system call returns, so reading the queue at a checkpoint misses nothing,
and between checkpoints nothing runs. Each file has a watch of its own, because a write through a hard link made
elsewhere raises no event in the file's folder.
"""

import ctypes
import errno
import fcntl
import os
import stat
import struct
import sys
import termios
from array import array
from collections.abc import Iterator
from pathlib import Path

from me.boundary.checkpoints.entries import join, storable_inode

MODIFY, ATTRIB, CLOSE_WRITE = 0x2, 0x4, 0x8
MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x40, 0x80, 0x100, 0x200
OVERFLOW, IGNORED, DONT_FOLLOW = 0x4000, 0x8000, 0x2000000
# A write to mapped memory raises no MODIFY, but CLOSE_WRITE follows when the mapping goes.
FILE_EVENTS = MODIFY | ATTRIB | CLOSE_WRITE | DONT_FOLLOW
FOLDER_EVENTS = ATTRIB | MOVED_FROM | MOVED_TO | CREATE | DELETE | DONT_FOLLOW
EVENT = struct.Struct("iIII")

# Filesystems that only this kernel writes, by the magic numbers of statfs(2).
LOCAL_FILESYSTEMS = {
    0xEF53: "ext2, ext3, ext4",
    0x58465342: "xfs",
    0x9123683E: "btrfs",
    0x01021994: "tmpfs",
    0x794C7630: "overlayfs",
    0xF2F52010: "f2fs",
    0x2FC12FC1: "zfs",
    0xCA451A4E: "bcachefs",
}
SHARE_OF_WATCHES = 0.8  # The operator's editor needs some too.


class Watcher:
    """Raises OSError where there is no inotify to be had. Once `failure` is set, its events are incomplete."""

    def __init__(self) -> None:
        if sys.platform != "linux":
            raise OSError(errno.ENOSYS, "only Linux has it")
        self.failure: str | None = None
        self.sealed: set[bytes] = set()  # Folders with nothing watched inside: any event there is about the whole.
        self._watches_left = int(int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) * SHARE_OF_WATCHES)
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._fd: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._fd < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        self._folders: dict[int, bytes] = {}
        self._inodes = array("q", [0])  # By watch number; the kernel counts them up from 1.
        self._unwatched: set[bytes] = set()
        self._local_devices: set[int] = set()

    def watch(self, path: bytes, absolute: bytes, status: os.stat_result) -> bool:
        """Watch a file or folder. True if it was not watched before, so that `status` may be stale."""
        if self.failure or not self._is_local(absolute, status.st_dev):
            return False
        is_folder = stat.S_ISDIR(status.st_mode)
        number = self._libc.inotify_add_watch(self._fd, absolute, FOLDER_EVENTS if is_folder else FILE_EVENTS)
        is_new: bool = number >= len(self._inodes)
        self._watches_left -= is_new
        if self._watches_left < 0 or (number < 0 and ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM)):
            self.failure = "too few inotify watches; raise fs.inotify.max_user_watches"
        elif number < 0:
            self._unwatched.add(path)
        else:
            self._inodes.extend([0] * (number + 1 - len(self._inodes)))
            if is_folder:
                self._folders[number] = path
            else:
                self._inodes[number] = storable_inode(status.st_ino)
        return is_new

    def drain(self) -> tuple[set[bytes], set[int]]:
        """The paths and the inodes touched since the last call. The empty path stands for everything."""
        paths, self._unwatched = self._unwatched, set()
        inodes = set()
        for number, mask, name in self._events():
            if mask & OVERFLOW:
                paths.add(b"")
            elif (folder := self._folders.get(number)) is not None:
                paths.add(join(folder, name) if name and folder not in self.sealed else folder)
            elif number < len(self._inodes):
                inodes.add(self._inodes[number])
            if mask & IGNORED:
                self._folders.pop(number, None)
                self._watches_left += 1
        return paths, inodes - {0}

    def close(self) -> None:
        os.close(self._fd)

    def _events(self) -> Iterator[tuple[int, int, bytes]]:
        # One read takes the whole queue as it stands, so a busy writer cannot keep a checkpoint here.
        queued = array("i", [0])
        fcntl.ioctl(self._fd, termios.FIONREAD, queued)
        data = os.read(self._fd, queued[0]) if queued[0] else b""
        offset = 0
        while offset < len(data):
            number, mask, _, length = EVENT.unpack_from(data, offset)
            offset += EVENT.size + length
            yield number, mask, data[offset - length : offset].rstrip(b"\0")

    def _is_local(self, absolute: bytes, device: int) -> bool:
        if device not in self._local_devices:
            statfs = (ctypes.c_ulong * 32)()
            if self._libc.statfs(absolute, statfs) != 0 or statfs[0] not in LOCAL_FILESYSTEMS:
                self.failure = "the filesystem may be written from elsewhere, which inotify would not see"
                return False
            self._local_devices.add(device)
        return True
