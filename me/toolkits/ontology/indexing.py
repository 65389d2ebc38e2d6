"""Fills an empty index with the sources' records, their scored pairs and the edges in their columns."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from me.store.files import encode_json
from me.toolkits.ontology.columns import Kind
from me.toolkits.ontology.matching import match
from me.toolkits.ontology.profiles import Profile, code, marks_in, profile
from me.toolkits.ontology.sources import Source
from me.toolkits.ontology.tables import Cells
from me.toolkits.ontology.words import fold, is_placeholder


class Record(NamedTuple):
    id: str
    source: Source
    row: int
    cells: Cells
    profile: Profile

    @property
    def place(self) -> str:
        return f"{self.source.heading.unit} {self.row}"


def fill(index: sqlite3.Connection, sources: Sequence[Source]) -> None:
    index.executescript(Path(__file__).with_name("index.sql").read_text())
    records = [
        Record(f"{source.name}:{row.number}", source, row.row, row.cells, source.profile(row))
        for source in sources
        for row in source.rows
    ]
    described = [(it.name, it.heading.file, len(it.rows), encode_json(it.heading.roles).decode()) for it in sources]
    index.executemany("INSERT INTO sources VALUES (?, ?, ?, ?)", described)
    index.executemany("INSERT INTO edges VALUES (?, ?, ?, ?)", _edges(records))
    index.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", _rows(records))
    index.executemany("INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?)", match([it.profile for it in records]))


def _rows(records: list[Record]) -> Iterator[tuple[object, ...]]:
    for n, (name, source, _, cells, it) in enumerate(records):
        called = fold(" ".join(it.name))
        words = " ".join([called, fold(" ".join(cells.values())), *(value for _, value in it.marks)])
        origin = source.name, records[n].place
        yield n, name, n, it.kind, it.label or name, called, f" {words} ", *origin, encode_json(cells).decode()


def _edges(records: list[Record]) -> list[tuple[int, str, int, str]]:
    """A cell leads to the record that has it as a key or an address. Else it is added to `records` as a mention."""
    links = {it.source.name: it.source.heading.roles for it in records}
    links = {name: {c: role for c, role in roles.items() if role.startswith("link:")} for name, roles in links.items()}
    if not any(links.values()):
        return []
    holders: dict[tuple[str, str], list[int]] = defaultdict(list)
    for n, record in enumerate(records):
        for value in {value for scheme, value in record.profile.marks if scheme != "phone"}:
            holders[record.profile.kind, value].append(n)
    mentions: dict[str, int] = {}

    def target(record: Record, column: str, text: str, kind: Kind) -> int:
        role = "email" if "@" in text else "ip" if kind == "host" else "name"
        values = [value for _, value in marks_in(text, role) if role != "name"] or [code(text)]
        found = holders.get((kind, values[0]), [])
        own = [n for n in found[:100] if records[n].source is record.source]
        if len({records[n].profile.name for n in (own or found)[:100]}) == 1:
            return (own or found)[0]
        name = f"{kind}:{fold(text).replace(' ', '-')}"
        if name not in mentions:
            mentions[name] = len(records)
            mentioned = profile({column: text}, {column: "email" if role == "email" else "name"}, kind, {}, "")
            mentioned.mention = True
            records.append(Record(f"@{name}", record.source, record.row, {column: text}, mentioned))
        return mentions[name]

    edges = []
    for n, record in enumerate(records[:]):
        for column, role in links[record.source.name].items():
            _, relation, kind = role.split(":")
            origin = f"{Path(record.source.heading.file).name}, {record.place}"
            for text in map(str.strip, record.cells.get(column, "").split(";")):
                if fold(text) and not is_placeholder(text):
                    edges.append((n, relation, target(record, column, text[:200], cast(Kind, kind)), origin))
    return edges
