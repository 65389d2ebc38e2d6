"""Where an agent's memory lives."""

import os
from collections.abc import Iterator
from pathlib import Path

from me.memory.schemas import Catalogue, Consolidated, Staged
from me.store.document import Document
from me.store.files import private_folder


class Layout:
    def __init__(self, agent: Path) -> None:
        self.agent = agent.resolve()
        self.folder = self.agent / "memory"
        self.imported = self.folder / "imported.jsonl"
        self.recalls = self.folder / "recalls.jsonl"
        self.forgotten = self.folder / "forgotten.jsonl"
        self.runs = self.folder / "runs.jsonl"
        self.sittings = self.folder / "sittings.jsonl"
        self.sleeps = self.folder / "sleeps.jsonl"
        self.archive = self.folder / "staging-archive.jsonl"
        self.staged = Document(self.folder / "staging.json", Staged)
        self.consolidated = Document(self.folder / "consolidated.json", Consolidated)
        self.catalogue = Document(self.agent / "library" / "catalogue.json", Catalogue)
        self.history = {
            "run": self.runs,
            "sitting": self.sittings,
            "route": self.agent / "route.jsonl",
            "decision": self.agent / "decisions.jsonl",
        }
        """What was recorded, as against written, by its kind."""

    def make(self) -> None:
        private_folder(self.folder)

    def notes(self) -> Iterator[str]:
        """Links are left out: a copied agent must not be able to bring a private file into recall."""

        def walk(folder: str) -> Iterator[str]:
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        if entry.name.startswith("."):
                            continue
                        if entry.is_dir(follow_symlinks=False):
                            yield from walk(entry.path)
                        elif entry.name.lower().endswith(".md") and entry.is_file(follow_symlinks=False):
                            yield entry.path
            except OSError:
                return

        return iter(()) if self.folder.is_symlink() else walk(str(self.folder))

    def has_memories(self) -> bool:
        return self.imported.exists() or any(self.notes())

    def has_history(self) -> bool:
        return any(path.exists() for path in self.history.values())

    def book(self, book_id: str) -> Path:
        return self.agent / "library" / f"{book_id}.jsonl"
