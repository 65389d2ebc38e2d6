"""The files that trigger an order."""

import glob
import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from me.errors import Problem

MOST_FOLDERS, MOST_FILES = 1_000, 50_000
GENERATED = ("node_modules", "__pycache__")


class Survey:
    """Blocks. As in a shell, a wildcard leaves out hidden names."""

    def __init__(self, patterns: Sequence[str], workspace: Path) -> None:
        self.folders: set[Path] = set()
        """A change in one of these may be a change to what the patterns match."""
        self._files: dict[Path, tuple[int, int]] = {}
        for pattern in patterns:
            path = Path(os.path.normpath(os.path.expanduser(pattern)))
            self._find(Path(path.anchor) if path.anchor else workspace, path.parts[bool(path.anchor) :])
        self.fingerprint = hashlib.sha256(ascii(sorted(self._files.items())).encode()).hexdigest()[:16]

    def _find(self, place: Path, parts: tuple[str, ...]) -> None:
        if len(self.folders) > MOST_FOLDERS or len(self._files) > MOST_FILES:
            raise Problem(f"It watches over {MOST_FOLDERS:,} folders or {MOST_FILES:,} files. Narrow its patterns.")
        with suppress(OSError):
            if place.is_dir():
                self._look_in(place, parts or ("**",))
            elif not parts:
                status = place.stat()
                self._files[place] = status.st_size, status.st_mtime_ns

    def _look_in(self, folder: Path, parts: tuple[str, ...]) -> None:
        head, rest = parts[0], parts[1:]
        if not glob.has_magic(head):
            if not (folder / head).is_dir():
                self.folders.add(Path(os.path.normpath(folder)))
            self._find(folder / head, rest)
            return
        self.folders.add(Path(os.path.normpath(folder)))
        if head == "**" and rest:
            self._look_in(folder, rest)
        for path in folder.iterdir():
            left_out = path.name in GENERATED or (path.name.startswith(".") and not head.startswith("."))
            if not left_out and fnmatchcase(path.name, head) and not (path.is_symlink() and path.is_dir()):
                self._find(path, parts if head == "**" and rest else rest)
