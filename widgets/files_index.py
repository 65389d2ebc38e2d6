"""A workspace's files as git would list them, and the best of them for a few typed letters. All of it blocks."""

import heapq
import os
import re
import shutil
import subprocess
import tempfile
from itertools import islice
from pathlib import Path

MOST_FILES = 200_000
LISTING_SECONDS = 5
NEVER_SOURCE = ("node_modules", "__pycache__", ".venv")
"""Left out where there is no repository, and so often no .gitignore."""


class FilesIndex:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        files = _list(workspace)[:MOST_FILES]
        folders: set[str] = set()
        for folder in {file.rpartition("/")[0] for file in files}:
            while folder and folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        self._paths = [(path.lower(), path) for path in {*files, *(f"{folder}/" for folder in folders)}]

    def best(self, typed: str, most: int) -> list[str]:
        typed = typed.lower().removeprefix("./")
        # Each gap excludes the letter that ends it, so the match never backtracks.
        in_order = re.compile("".join(f"[^{re.escape(it)}]*+{re.escape(it)}" for it in typed)).match

        def rank(entry: tuple[str, str]) -> tuple[object, ...]:
            lower = entry[0]
            name = lower[lower.rfind("/", 0, -1) + 1 :]
            if "/" in typed and lower.startswith(typed):
                return 0, lower.count("/", 0, -1), len(lower), lower
            closeness = 1 if name.startswith(typed) else 2 if typed in name else 3 if typed in lower else 5
            if closeness == 5 and in_order(name):
                closeness = 4
            return closeness, lower[0] == ".", len(lower) if typed else lower.count("/", 0, -1), lower

        fitting = [it for it in self._paths if typed in it[0]]
        if len(fitting) < 2 * most:  # else those with gaps would all come after them
            fitting = [it for it in self._paths if in_order(it[0])]
        ranked = heapq.nsmallest(2 * most, fitting, key=rank)
        return [path for _, path in ranked if os.path.lexists(self._workspace / path)][:most]


def _list(workspace: Path) -> list[str]:
    if not shutil.which("git"):
        walk = (Path(folder, name) for folder, _, names in os.walk(workspace) for name in names)
        return [str(path.relative_to(workspace)) for path in islice(walk, MOST_FILES)]
    listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    if files := _git(workspace, *listing):
        return files
    with tempfile.TemporaryDirectory() as empty:  # git reads .gitignore files only for a repository
        _git(workspace, "init", "--quiet", "--bare", "--template=", empty)
        return _git(workspace, f"--git-dir={empty}", "--work-tree=.", *listing, *(f"-x{it}" for it in NEVER_SOURCE))


def _git(folder: Path, *arguments: str) -> list[str]:
    command = ["git", "-c", "core.fsmonitor=false", *arguments]  # a repository's monitor is a program to run
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=LISTING_SECONDS
        )
        listed = done.stdout
    except subprocess.TimeoutExpired as slow:
        listed = slow.stdout or b""
    return os.fsdecode(listed).split("\0")[:-1]
