"""Adds covers to a running bubblewrap sandbox, from outside. Run by path with `python -I -S`: standard library only.

Usage: remount.py PID KIND=PATH...   A kind is `pin`, `read`, `hidden` or `private`; none of them widens access.
"""

import ctypes
import fcntl
import os
import struct
import sys

_GET_OWNER = 0xB701  # NS_GET_USERNS
_READ_ONLY, _NO_SUID_OR_DEVICES, _BIND_TREE = 1, 6, 0x5000
_MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE = 442, -100, 0x8000


def _cover(pid: str, covers: list[str]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def call(function: str, *arguments: int | bytes | None) -> None:
        if getattr(libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)) < 0:
            sys.exit(f"{function}: {os.strerror(ctypes.get_errno())}")

    mounts = os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY)
    if os.path.samestat(os.fstat(mounts), os.stat("/proc/self/ns/mnt")):
        sys.exit(f"Process {pid} is not in a sandbox.")
    owner = fcntl.ioctl(mounts, _GET_OWNER)
    if not os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user")):
        call("setns", owner, 0)
    call("setns", mounts, 0)
    for cover in covers:
        kind, _, path = os.fsencode(cover).partition(b"=")
        if not os.path.exists(path):
            continue
        if kind in (b"hidden", b"private") and os.path.isdir(path):
            flags = _NO_SUID_OR_DEVICES | _READ_ONLY * (kind == b"hidden")
            call("mount", b"tmpfs", path, b"tmpfs", flags, b"mode=700")
            continue
        call("mount", path if kind in (b"pin", b"read") else b"/dev/null", path, None, _BIND_TREE, None)
        if kind != b"pin":
            attributes = struct.pack("=4Q", _READ_ONLY | _NO_SUID_OR_DEVICES, 0, 0, 0)
            call("syscall", _MOUNT_SETATTR, _AT_CWD, path, _AT_RECURSIVE, attributes, len(attributes))


if __name__ == "__main__":
    _cover(sys.argv[1], sys.argv[2:])
