"""What a checkpoint covers, what it leaves out, and why."""

import os
import pwd
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from me.boundary.checkpoints.entries import read_regular

MB = 2**20


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 16 * MB
    files: int = 200_000
    total_bytes: int = 2048 * MB
    history_bytes: int = 1024 * MB  # What the store may hold beyond the size of the workspace.


WHY = {
    "cache": "a cache folder, of which no copy is kept",
    "dependencies": "a folder of dependencies or build output, of which no copy is kept",
    "history": "version control data, which undo never touches",
    "large": "over the size cap, so no copy is kept",
    "own": "me-tui's own data, of which no copy is kept",
    "special": "a pipe, socket or device, of which no copy is kept",
    "unreadable": "unreadable, so no copy is kept",
}
REBUILDABLE = frozenset({"cache", "dependencies"})

# A restored file is written under this name and then renamed.
PARTIAL = b".me-undo-partial"

HISTORY_NAMES = frozenset({b".git", b".hg", b".jj", b".svn"})
# Only names that tools reserve: `build`, `dist`, `env`, `target` and `vendor` are often source.
FOLDER_GAPS = {
    **dict.fromkeys([b"__pycache__", b".mypy_cache", b".pytest_cache", b".ruff_cache"], "cache"),
    **dict.fromkeys([b".import_linter_cache", b".parcel-cache", b".sass-cache", b".turbo"], "cache"),
    **dict.fromkeys([b"node_modules", b"site-packages", b".pnpm-store", b".tox", b".nox"], "dependencies"),
    **dict.fromkeys([b".next", b".nuxt", b".svelte-kit", b".dart_tool", b".stack-work", b".zig-cache"], "dependencies"),
}
VENV_NAMES = frozenset(
    {b"pyvenv.cfg", b"bin", b"etc", b"include", b"lib", b"lib64", b"man", b"share"}
    | {b".gitignore", b".lock", b".DS_Store", b"CACHEDIR.TAG"}
)
CACHE_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"  # https://bford.info/cachedir/


def is_generated(folder: bytes, names: Collection[bytes]) -> bool:
    """Whether a folder's contents show that a tool made all of it."""
    if b"pyvenv.cfg" in names:
        return VENV_NAMES.issuperset(names)  # `python -m venv .` puts one among the source.
    if b"conda-meta" in names:
        return os.path.isfile(folder + b"/conda-meta/history")
    if b"CACHEDIR.TAG" in names:
        with suppress(OSError):
            return read_regular(folder + b"/CACHEDIR.TAG", len(CACHE_SIGNATURE))[1] == CACHE_SIGNATURE
    return False


def refusal(workspace: Path) -> str | None:
    """Why this folder must never be copied, if so."""
    homes = [Path.home()]
    with suppress(KeyError):
        homes.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    if any(home.resolve().is_relative_to(workspace) for home in homes):
        return "the workspace holds a whole home folder; start in a project's folder"
    return None
