"""What the agent knows of its machine and its project without asking."""

import datetime
import os
import platform
from collections.abc import Iterable
from pathlib import Path

from me.kernel.faculty import Faculty, Percept

NOTE_FILES = ("AGENTS.md", "CLAUDE.md")
LONGEST_NOTES = 32_000
MOST_ENTRIES = 40
GONE = "The workspace has been deleted or moved. Tell the operator, and do not build it anew unasked."
REPLACED = "The workspace's folder has been replaced. A pane from before is still in the old one: restart it."


class Surroundings(Faculty):
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        folders = [workspace, *workspace.parents]
        self._repository = next((folder for folder in folders if (folder / ".git").exists()), None)
        self._root = self._repository or workspace
        self._note_files = [[it / name for name in NOTE_FILES] for it in folders[folders.index(self._root) :: -1]]
        self._entries = self._list()
        self._inode = workspace.stat().st_ino

    def perceive(self) -> Iterable[Percept]:
        git = f"in the git repository {self._repository}" if self._repository else "not in a git repository"
        git = "a git repository" if self._repository == self._workspace else git
        yield Percept("machine", f"{platform.system()} {platform.machine()}, {datetime.date.today()}")
        yield Percept("workspace", f"{self._workspace}, {git}. At launch it held: {self._entries}")
        yield Percept("workspace trouble", self._trouble())
        yield Percept("project notes", "\n\n".join(filter(None, map(self._notes, self._note_files))))

    def _trouble(self) -> str:
        try:
            return "" if self._workspace.stat().st_ino == self._inode else REPLACED
        except OSError:
            return GONE

    def _list(self) -> str:
        with os.scandir(self._workspace) as entries:
            names = sorted(entry.name + "/" * entry.is_dir() for entry in entries if entry.name != ".git")
        more = f" and {len(names) - MOST_ENTRIES:,} more" if len(names) > MOST_ENTRIES else ""
        return (" ".join(names[:MOST_ENTRIES]) or "nothing") + more

    def _notes(self, candidates: list[Path]) -> str:
        for path in candidates:
            # A cloned project must not be able to send us a private file by linking its notes to it.
            if os.access(path, os.R_OK) and path.is_file() and path.resolve().is_relative_to(self._root):
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    text = file.read(LONGEST_NOTES)
                    more = "\n[… it goes on: use read_file]" if file.read(1) else ""
                return f"From {path}:\n{text.strip()}{more}"
        return ""
