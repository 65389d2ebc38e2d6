"""An ingested file as it is kept: a line that describes it, then a line for each record."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from me.errors import Problem
from me.store.files import encode_json, private_folder, write_atomically
from me.toolkits.journal import numbered_lines
from me.toolkits.ontology.columns import Kind
from me.toolkits.ontology.dates import Order
from me.toolkits.ontology.profiles import Profile, profile
from me.toolkits.ontology.tables import Cells
from me.toolkits.ontology.words import company_name

M = TypeVar("M", bound=BaseModel)


class Wishes(BaseModel):
    """What was said about a file. The kind and the mapping hold for the next export too."""

    kind: Kind | None = None
    mapping: dict[str, str] = {}
    dates: Order | None = None
    encoding: str = ""
    within: str = ""


class Heading(BaseModel):
    file: str
    ingested: str
    kind: Kind
    unit: str
    roles: dict[str, str]
    dates: dict[str, Order | None]
    wishes: Wishes
    last_number: int = 0
    """A number is never given to a second record, which would inherit the first one's decisions."""


class Row(BaseModel):
    number: int
    row: int
    cells: Cells


@dataclass
class Source:
    name: str
    heading: Heading
    rows: list[Row] = field(default_factory=list)

    def profile(self, row: Row) -> Profile:
        heading, kind = self.heading, self.heading.kind
        if kind == "person" and not heading.wishes.kind:  # a list of customers has companies in it too
            names = (row.cells.get(column, "") for column, role in heading.roles.items() if role == "name")
            kind = "company" if any(company_name(name[:200])[1] - {"sa", "ab"} for name in names) else kind
        return profile(row.cells, heading.roles, kind, heading.dates, self.name)

    def save(self, folder: Path) -> None:
        lines = [self.heading.model_dump(), *map(vars, self.rows)]
        write_atomically(private_folder(folder) / f"{self.name}.jsonl", b"\n".join(map(encode_json, lines)) + b"\n")


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())[:40].strip("-") or "file"


def checked(schema: type[M], path: Path, number: int, line: bytes) -> M:
    try:
        return schema.model_validate(json.loads(line))
    except (ValueError, RecursionError) as error:
        fault = error.errors()[0] if isinstance(error, ValidationError) else {"loc": (), "msg": "it is not JSON"}
        cause = ": ".join(map(str, [*fault["loc"], fault["msg"]]))
        raise Problem(f"{path}, line {number}: {cause}. Mend or remove that line.") from None


def headings(folder: Path) -> dict[str, Heading]:
    paths = sorted(folder.glob("*.jsonl"))
    return {path.stem: checked(Heading, path, *next(numbered_lines(path), (1, b""))) for path in paths}


def load(folder: Path, name: str) -> Source:
    path = folder / f"{name}.jsonl"
    lines = numbered_lines(path)
    source = Source(name, checked(Heading, path, *next(lines, (1, b""))))
    seen = set()
    for number, line in lines:
        source.rows.append(row := checked(Row, path, number, line))
        if row.number in seen:
            raise Problem(f"{path}, line {number}: two records have the number {row.number}. Give it a new one.")
        seen.add(row.number)
    return source


def carry_numbers(old: Source, new: Source) -> None:
    """A record keeps its number, and so its decisions and links, when a newer export moves or edits its row."""
    keys = {column for source in (old, new) for column, role in source.heading.roles.items() if role == "key"}

    def marks(it: Profile, *schemes: str) -> Hashable:
        return tuple(mark for mark in it.marks if mark[0].startswith(schemes)) or None

    def both(one: Hashable, other: Hashable) -> Hashable:
        return one and other and (one, other)

    # A key alone is not enough: it may be a row number, which passes to someone else when a row is added.
    personal = "identifier", "email", "mac"
    signs: list[Callable[[Profile], Hashable]] = [
        lambda it: both(marks(it, "key"), it.name),
        lambda it: both(marks(it, "key"), marks(it, *personal) or it.date),
        lambda it: both(it.name, marks(it, *personal)),
        lambda it: both(it.name, it.date or it.street),
        lambda it: marks(it, *personal),
        lambda it: None if marks(it, "key") else it.name,
    ]
    left, waiting = list(old.rows), list(new.rows)

    def pair_off(sign: Callable[[Source, Row], Hashable], *, in_order: bool) -> None:
        alike: dict[Hashable, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
        for side, (source, rows) in enumerate(((old, left), (new, waiting))):
            for row in rows if left and waiting else ():
                if found := sign(source, row):
                    alike[found][side].append(row)
        for before, after in alike.values():
            if in_order or len(before) == len(after) == 1:
                for was, row in zip(before, after, strict=False):
                    row.number = was.number
        taken = {row.number for row in waiting}
        left[:] = [row for row in left if row.number not in taken]
        waiting[:] = [row for row in waiting if not row.number]

    pair_off(lambda _, row: frozenset(row.cells.items()), in_order=True)
    pair_off(lambda _, row: frozenset(it for it in row.cells.items() if it[0] not in keys), in_order=True)
    profiles = {id(row): it.profile(row) for it, rows in ((old, left), (new, waiting)) for row in rows if left}
    for sign in signs:
        pair_off(lambda _, row, sign=sign: sign(profiles[id(row)]), in_order=False)  # type: ignore[misc]
    new.heading.last_number = max([old.heading.last_number, *(row.number for row in old.rows)])
    for row in waiting:
        row.number = new.heading.last_number = new.heading.last_number + 1
