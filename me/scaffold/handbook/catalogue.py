"""Folders of YAML files, each of which defines one thing under the file's name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from me.errors import Problem
from me.scaffold.handbook.definitions import Definition

D = TypeVar("D", bound=Definition)
SHIPPED = Path(__file__).parent
Keys = tuple[object, ...]


@dataclass(frozen=True)
class Entry(Generic[D]):
    path: Path
    definition: D | None = None
    problem: str = ""
    lines: dict[Keys, int] = field(default_factory=dict)

    def place(self, *keys: object) -> str:
        """The file, and the line of these keys or of as many of them as are there."""
        known = (self.lines[keys[:n]] for n in range(len(keys), 0, -1) if keys[:n] in self.lines)
        return f"{self.path}, line {next(known, 1)}"


class Catalogue(Generic[D]):
    def __init__(self, kind: str, schema: type[D], folders: Sequence[Path]) -> None:
        self.kind = kind
        self.entries: dict[str, Entry[D]] = {}
        self.valid: dict[str, D] = {}
        """An invalid file leaves in force what it would replace."""
        self._schema = schema
        self.own_folders = [folder / f"{kind}s" for folder in folders]

    def refresh(self) -> None:
        from me.scaffold.handbook.reading import read  # YAML is slow to import

        entries: dict[str, Entry[D]] = {}
        valid: dict[str, D] = {}
        for folder in (SHIPPED / f"{self.kind}s", *self.own_folders):
            for path in sorted(it for it in folder.glob("[!.]*") if it.suffix in (".yaml", ".yml") and it.is_file()):
                name, status = path.stem.lower(), path.stat()
                entries[name] = entry = read(path, self._schema, status.st_size, status.st_ctime_ns)
                if definition := entry.definition or self.valid.get(name):
                    valid.pop(name, None)
                    valid[name] = definition
        self.entries, self.valid = entries, valid

    def get(self, name: str) -> D:
        if (entry := self.entries.get(name)) is None:
            raise Problem(f"There is no {self.kind} named {name!r}. There are: {', '.join(sorted(self.valid))}.")
        if entry.definition is None:
            raise Problem(entry.problem)
        return entry.definition
