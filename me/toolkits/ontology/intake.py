"""From a file to a source that is ready to keep. Nothing is written here, so a bad file changes nothing."""

import html
import re
from collections.abc import Callable
from pathlib import Path

from me.errors import Problem
from me.text import counted, one_line, timestamp
from me.toolkits.ontology import columns, dates
from me.toolkits.ontology.profiles import ROUNDED
from me.toolkits.ontology.sources import Heading, Row, Source, Wishes, headings, slug
from me.toolkits.ontology.tables import Table, read_table
from me.toolkits.ontology.words import is_placeholder

SECRET_COLUMN = re.compile(r"(passw(or)?d|pwd|passphrase|secret|token|(api|private|access)key)(hash)?$")
MARKUP = re.compile(
    r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#x[0-9a-fA-F]{1,6});|</?(?:[biup]|br|em|strong|span) ?/?>|\x1b\[[\d;]*m"
)
"""What a web page or a terminal leaves in an export. The `;` of `&amp;` would part a value in two."""
BETWEEN_CELLS, ROWS_MASKED_AT_ONCE = " \0 ", 1_000
Censor = Callable[[str], str]


def take_in(folder: Path, path: Path, name: str, wishes: Wishes, censor: Censor) -> tuple[Source, list[str]]:
    """The source, whose rows have no numbers yet, and what the operator should know about it."""
    kept = headings(folder)
    name = name and slug(name)
    origin = str(path), wishes.within
    earlier = {
        it: kept[it] for it in kept if (it == name if name else (kept[it].file, kept[it].wishes.within) == origin)
    }
    named = {columns.squashed(column) for it in earlier.values() for column in it.wishes.mapping}
    named |= set(map(columns.squashed, wishes.mapping))

    def known(column: str) -> bool:
        return bool(columns.meaning_of(column) or (column and columns.squashed(column) in named))

    try:
        table = read_table(path, known, wishes.encoding, wishes.within)
        _clean(table, censor)
        present = set(map(columns.squashed, table.columns))
        # Something else may have been saved as export.csv, and that is no newer export.
        name = name or next((it for it in earlier if _is_mostly_in(earlier[it], present)), "")
        said = kept[name].wishes if name in kept else Wishes()
        still = {column: role for column, role in said.mapping.items() if columns.squashed(column) in present}
        mapping = columns.chosen_roles(table.columns, still | wishes.mapping)
        wishes = wishes.model_copy(update={"mapping": mapping, "kind": wishes.kind or said.kind})
        kind = wishes.kind or columns.guess_kind(name or path.stem, table, mapping)
        roles = columns.assign_roles(table, kind, mapping)
        orders = {it: wishes.dates or dates.order_of(it, _cells(table, it)) for it in roles if roles[it] == "date"}
    except Problem as problem:
        raise Problem(f"{path.name} was not ingested: {problem}") from None
    heading = Heading(
        file=str(path), ingested=timestamp(), kind=kind, unit=table.unit, roles=roles, dates=orders, wishes=wishes
    )
    rows = [Row(number=0, row=row, cells=cells) for row, cells in table.rows]
    return Source(name, heading, rows), _notes(table, heading)


def _is_mostly_in(heading: Heading, present: set[str]) -> bool:
    return sum(columns.squashed(column) in present for column in heading.roles) * 2 > len(heading.roles)


def _cells(table: Table, column: str) -> list[tuple[str, str]]:
    return [(f"{table.unit} {row}", cells[column]) for row, cells in table.rows if column in cells]


def _clean(table: Table, censor: Censor) -> None:
    """Masks many cells in one call, which is far quicker, but apart, so that no mask swallows a delimiter."""
    secret = {column for column in table.columns if SECRET_COLUMN.search(columns.squashed(column))}
    for start in range(0, len(table.rows), ROWS_MASKED_AT_ONCE):
        places = [(cells, column) for _, cells in table.rows[start : start + ROWS_MASKED_AT_ONCE] for column in cells]
        # Markup goes first, since it can hide a secret from the mask.
        texts = [MARKUP.sub(_unmarked, cells[column]).encode(errors="replace").decode() for cells, column in places]
        masked = censor(BETWEEN_CELLS.join(texts)).split(BETWEEN_CELLS)
        for (cells, column), text in zip(
            places, masked if len(masked) == len(texts) else map(censor, texts), strict=True
        ):
            cells[column] = "[secret:column]" if column in secret else text.strip()


def _unmarked(markup: re.Match[str]) -> str:
    return html.unescape(markup[0]) if markup[0].startswith("&") else " " * markup[0].startswith("<")


def _notes(table: Table, heading: Heading) -> list[str]:
    notes = [one_line(", ".join(f"{column} → {role}" for column, role in heading.roles.items()), 1_000)]
    if unused := [column for column in table.columns if column not in heading.roles]:
        notes.append(f"Kept, but not compared: {one_line(', '.join(unused), 400)}")
    for column, role in heading.roles.items():
        cells = _cells(table, column)
        if role == "date":
            order, fault = heading.dates[column], "no date that can be read"
            bad = [it for it in cells if dates.read_date(it[1], order) is None and not is_placeholder(it[1])]
            notes += [f"{column} is read {order}."] * bool(order)
            if serial := next((text for _, text in cells if dates.SERIAL.match(text)), ""):
                notes.append(
                    f"In {column}, a number such as {one_line(serial)} is read as a spreadsheet's count of days."
                )
        else:
            bad, fault = [it for it in cells if ROUNDED.fullmatch(it[1])], "a number that a spreadsheet has rounded"
        if bad:
            place, text = bad[0]
            example = f"{one_line(text, 40)!r} ({place})"
            notes.append(f"Not compared: {column} has {fault} in {counted(len(bad), 'row')}, such as {example}.")
    return notes + table.notes
