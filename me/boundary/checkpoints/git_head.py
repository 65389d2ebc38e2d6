"""Where git's HEAD points, read from its files: running git would cost more than the rest of a checkpoint."""

import os

from me.boundary.checkpoints.coverage import MB
from me.boundary.checkpoints.entries import read_regular


def git_head(workspace: bytes) -> str | None:
    """The branch and commit of the repository that holds the workspace, if one does."""
    folder = workspace
    while not os.path.exists(git := os.path.join(folder, b".git")):
        if folder == b"/":
            return None
        folder = os.path.dirname(folder)
    if not os.path.isdir(git):  # A linked worktree or a submodule.
        git = os.path.join(folder, _read(git).removeprefix(b"gitdir: "))
    head = _read(git + b"/HEAD")
    if not head.startswith(b"ref: "):
        return head[:12].decode(errors="replace") or None
    ref = head.removeprefix(b"ref: ")
    common = os.path.join(git, _read(git + b"/commondir"))
    commit = _read(os.path.join(common, ref)) or _packed(common, ref)
    return (ref.removeprefix(b"refs/heads/") + b" " + commit[:12]).decode(errors="replace").strip()


def _packed(common: bytes, ref: bytes) -> bytes:
    above, found, _ = (_read(os.path.join(common, b"packed-refs")) + b"\n").partition(b" " + ref + b"\n")
    return above.rpartition(b"\n")[2] if found else b""


def _read(path: bytes) -> bytes:
    try:
        return read_regular(path, 64 * MB)[1].strip()
    except (OSError, ValueError):
        return b""
