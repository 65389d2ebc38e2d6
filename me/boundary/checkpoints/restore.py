"""Write a plan's rows to the workspace. Each folder is opened from its parent, so no link is ever followed."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from me.boundary.checkpoints.coverage import FOLDER_GAPS, PARTIAL
from me.boundary.checkpoints.reports import Row
from me.boundary.checkpoints.store import Store

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
REASONS = {
    errno.ENOTDIR: "a folder above it is now a file or a link",
    errno.ELOOP: "a folder above it is now a link",
    errno.ENOTEMPTY: "it holds something that was kept",
}


def restore(store: Store, root: bytes, rows: Sequence[Row]) -> dict[str, str]:
    """Apply rows that are sorted by path. Returns why each one that failed did."""
    failures: dict[str, str] = {}

    def each(operation: Callable[[int, bytes, Row], None], chosen: Sequence[Row]) -> None:
        for row in chosen:
            if row.path not in failures:
                try:
                    *folders, name = os.fsencode(row.path).split(b"/")
                    with _parent(root, folders, create=bool(row.target.mode)) as parent:
                        operation(parent, name, row)
                except OSError as error:
                    if error.errno in (errno.ENOSPC, errno.EDQUOT):
                        raise
                    failures[row.path] = REASONS.get(error.errno or 0, error.strerror or str(error))

    def write(parent: int, name: bytes, row: Row) -> None:
        if row.target.is_folder:
            with suppress(FileExistsError):
                os.mkdir(name, 0o700, dir_fd=parent)
        else:
            _replace(parent, name, row.target.mode, store.get(row.target.digest))

    # A file or link that stays one is replaced by a rename, so it is never missing.
    in_the_way = [
        r for r in rows if r.current.mode and (not r.target.mode or r.current.is_folder != r.target.is_folder)
    ]
    each(_open_up, [row for row in rows if row.current.is_folder and row.current.mode & 0o700 != 0o700])
    each(_remove, in_the_way[::-1])
    each(write, [row for row in rows if row.action in ("restore", "recreate")])
    each(_set_mode, [row for row in reversed(rows) if row.action == "mode" or row.target.is_folder])
    return failures


@contextmanager
def _parent(root: bytes, folders: list[bytes], create: bool) -> Iterator[int]:
    if create:
        os.makedirs(root, exist_ok=True)
    parent = os.open(root, FOLDER)
    try:
        for name in folders:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=parent)
            above, parent = parent, os.open(name, FOLDER, dir_fd=parent)
            os.close(above)
        mode = os.fstat(parent).st_mode
        if mode & stat.S_IWUSR:
            yield parent
        else:
            os.fchmod(parent, mode | stat.S_IWUSR)
            try:
                yield parent
            finally:
                os.fchmod(parent, mode)
    finally:
        os.close(parent)


def _open_up(parent: int, name: bytes, row: Row) -> None:
    _chmod(parent, name, row.current.mode | 0o700)


def _set_mode(parent: int, name: bytes, row: Row) -> None:
    _chmod(parent, name, row.target.mode)


def _chmod(parent: int, name: bytes, mode: int) -> None:
    if stat.S_IFMT(os.lstat(name, dir_fd=parent).st_mode) != stat.S_IFMT(mode) or stat.S_ISLNK(mode):
        raise OSError(errno.EINVAL, "something else took its place")
    os.chmod(name, stat.S_IMODE(mode), dir_fd=parent)


def _remove(parent: int, name: bytes, row: Row) -> None:
    if not row.current.is_folder:
        os.unlink(name, dir_fd=parent)
        return
    folder = os.open(name, FOLDER, dir_fd=parent)
    try:
        # Running new code leaves a __pycache__, which alone should not keep the code's folder.
        leftovers = os.listdir(folder)
        if all(FOLDER_GAPS.get(os.fsencode(leftover)) == "cache" for leftover in leftovers):
            for cache in leftovers:
                shutil.rmtree(cache, dir_fd=folder)
    finally:
        os.close(folder)
    os.rmdir(name, dir_fd=parent)


def _replace(parent: int, name: bytes, mode: int, data: bytes) -> None:
    _discard_partial(parent)
    try:
        if stat.S_ISLNK(mode):
            os.symlink(data, PARTIAL, dir_fd=parent)
        else:
            with open(PARTIAL, "xb", opener=lambda path, flags: os.open(path, flags, 0o600, dir_fd=parent)) as file:
                file.write(data)
                file.flush()
                with suppress(OSError):
                    replaced = os.lstat(name, dir_fd=parent)
                    os.fchown(file.fileno(), replaced.st_uid, replaced.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
        os.rename(PARTIAL, name, src_dir_fd=parent, dst_dir_fd=parent)
    except OSError:
        _discard_partial(parent)
        raise


def _discard_partial(parent: int) -> None:
    with suppress(FileNotFoundError):
        os.unlink(PARTIAL, dir_fd=parent)
