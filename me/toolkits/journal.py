"""A JSON Lines file of typed records that only grows."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from me.store.files import append_lines, private_folder
from me.text import counted

R = TypeVar("R")
Who = Literal["the operator", "the agent"]
"""On whose word a record is kept."""


class Journal(Generic[R]):
    """Its methods block. A line that is no record is left as it is and passed over, and `problem` says so."""

    def __init__(self, path: Path, kind: type[R]) -> None:
        self.path = path
        self.problem = ""
        self._adapter = TypeAdapter(kind)

    def read(self) -> list[R]:
        records, damaged = [], []
        for number, line in numbered_lines(self.path):
            try:
                records.append(self._adapter.validate_json(line))
            except ValidationError:
                damaged.append(number)
        self.problem = ""
        if damaged:
            how_many = counted(len(damaged), "damaged line")
            self.problem = f"{self.path} has {how_many}, from line {damaged[0]}, left out. Mend or delete them."
        return records

    def add(self, records: Iterable[R], *, durable: bool = False) -> None:
        private_folder(self.path.parent)
        append_lines(self.path, (self._adapter.dump_python(it, mode="json") for it in records), durable=durable)


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Those that are not empty. A missing file has none."""
    if path.exists():
        with path.open("rb") as file:
            lines = (line.removeprefix(codecs.BOM_UTF8).strip() for line in file)
            yield from ((number, line) for number, line in enumerate(lines, 1) if line)
