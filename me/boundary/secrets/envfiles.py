"""Finds a workspace's .env files, and reads those that have changed."""

import io
import os
import re
import stat
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 1 << 20
MAX_DEPTH, MAX_FOLDERS, MAX_ENTRIES = 4, 1000, 50_000
SEARCH_EVERY_SECONDS = 60

_NAME = re.compile(r"\.env(?:rc)?(?:[.-].*)?|.+\.env")
_TEMPLATE = re.compile(r"example|sample|template|\.dist$|\.tpl$")
_SKIPPED = frozenset(("node_modules", "venv", "site-packages", "vendor", "target", "dist", "build", "__pycache__"))
_SEARCHED_DOT_FOLDERS = (".devcontainer", ".docker", ".envs", ".vercel")


def is_template(path: str) -> bool:
    return bool(_TEMPLATE.search(os.path.basename(path)))


class EnvFiles:
    """The root, and folders that have held an env file, are looked at on every call; the rest once a minute."""

    def __init__(self, workspace: Path) -> None:
        self._root = str(workspace)
        self._files: dict[str, tuple[int, ...]] = {}
        self._next_search = 0.0

    def changed(self) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        """Each new or changed file, with its names and values."""
        if time.monotonic() >= self._next_search:
            found = list(_search(self._root, MAX_DEPTH))
            self._next_search = time.monotonic() + SEARCH_EVERY_SECONDS
        else:
            folders = {self._root, *map(os.path.dirname, self._files)}
            found = [path for folder in folders for path in _search(folder, 0)]
        for path in found:
            with suppress(OSError):
                status = os.stat(path)
                version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                if stat.S_ISREG(status.st_mode) and self._files.get(path) != version:
                    self._files[path] = version
                    yield path, _read(path)


def _search(root: str, depth: int) -> Iterator[str]:
    """Breadth first, so that the limits cut off the deepest folders."""
    pending = deque([(root, depth)])
    folders_left, entries_left = MAX_FOLDERS, MAX_ENTRIES
    while pending and folders_left and entries_left > 0:
        folder, depth = pending.popleft()
        folders_left -= 1
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                entries_left -= 1
                name = entry.name
                if ".env" in name and _NAME.fullmatch(name):
                    yield entry.path
                is_wanted = depth and name not in _SKIPPED and (name[0] != "." or name in _SEARCHED_DOT_FOLDERS)
                if is_wanted and entry.is_dir(follow_symlinks=False):
                    pending.append((entry.path, depth - 1))


def _read(path: str) -> list[tuple[str, str]]:
    from dotenv.parser import parse_stream

    # Without blocking, in case the file has just become a FIFO.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_BYTES)
    # A commented-out secret is often still a live one.
    text = re.sub(r"(?m)^#+ ?(?=(?:export )?\w+=)", "", text)
    return [
        (binding.key, binding.value) for binding in parse_stream(io.StringIO(text)) if binding.key and binding.value
    ]
