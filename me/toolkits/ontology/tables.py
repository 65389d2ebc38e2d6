"""CSV, JSON and JSON Lines, as rows of text."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from me.errors import Problem
from me.text import counted, one_line
from me.toolkits.ontology.words import WORD

MOST_BYTES, MOST_ROWS, MOST_COLUMNS, DEEPEST, HEADER_WITHIN = 200_000_000, 500_000, 2_000, 32, 50
FOOTER = re.compile(
    r"(?i)(grand |sub)?totals?\W*(rows|records|count)?[\W\d]*$|(generated|exported|printed|source)( on| by| at|:)"
    r"|\(?\d+ (rows?|records?)\b"
)
GAP = re.compile(r"\s*")
Cells = dict[str, str]
Known = Callable[[str], bool]


@dataclass
class Table:
    columns: list[str]
    rows: list[tuple[int, Cells]]
    """Each with its number, and without its empty cells."""
    unit: str = "line"
    notes: list[str] = field(default_factory=list)


def read_table(path: Path, known: Known, encoding: str = "", within: str = "") -> Table:
    """`known` recognises a column's name, which tells the header from a title and the records from their wrapping."""
    text = _text(path, encoding)
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text)
    table = _json(text, known, within) if is_json else _delimited(text, known)
    if not table.rows:
        raise Problem("it has no records.")
    _require_at_most(len(table.columns), MOST_COLUMNS, "columns")
    return table


def _require_at_most(count: int, most: int, things: str) -> None:
    if count > most:
        raise Problem(f"it has over {most:,} {things}. Export only the part that you need.")


def _text(path: Path, encoding: str) -> str:
    if not path.is_file():
        raise Problem(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Name a CSV or JSON file.")
    _require_at_most(path.stat().st_size, MOST_BYTES, "bytes")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF")):
        raise Problem("it is a workbook, a document or an archive. Export it as CSV or JSON.")
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Problem(
            f"line {line} is not {error.encoding}. Save it as UTF-8, or give its `encoding`, such as cp1252."
        ) from None
    except (LookupError, ValueError):
        raise Problem(f"{encoding!r} is no encoding. Try cp1252, shift_jis or utf-16.") from None
    if "\0" in text:
        raise Problem("it holds NUL bytes, so it is not text. Export it as CSV or JSON.")
    return text.lstrip("\ufeff").rstrip("\x1a")


def _split(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in lines:
            if WORD.search("".join(cells)):
                yield start, [cell.strip() for cell in cells]
            start = lines.line_num + 1
    except csv.Error as error:
        if strict:
            raise Problem(f"line {start} has a quote out of place, or never closed ({error}).") from None


class Start(NamedTuple):
    """A row near the top, split by one delimiter."""

    known: int
    filled: int
    line: int
    delimiter: str
    cells: list[str]


def _header(text: str, known: Known) -> Start:
    starts = [
        Start(sum(map(known, set(cells))), sum(map(bool, cells)), line, delimiter, cells)
        for delimiter in ",;\t|"
        for line, cells in islice(_split(text[:1_000_000], delimiter, strict=False), HEADER_WITHIN)
    ]
    if not starts:
        raise Problem("it has no records.")
    best = max(starts, key=lambda it: (it.known, it.filled, -it.line))
    # A value such as "server" passes for a heading too, but no title is as full as the header below it.
    full = (it for it in starts if it.delimiter == best.delimiter and it.filled >= max(best.filled, 2))
    return next((it for it in full if it.line < best.line and best.known <= it.known + 1), best)


def _delimited(text: str, known: Known) -> Table:
    *_, top, delimiter, header = _header(text, known)
    _require_at_most(len(header), MOST_COLUMNS, "columns")
    table, short = Table(_distinct(header), []), []
    table.notes += [f"The header is line {top}. What is above it was left out."] * (top > 1)
    for line, cells in _split(text, delimiter, strict=True):
        if line <= top or cells == header:
            continue
        if any(cells[len(header) :]):
            raise Problem(
                f"line {line} has {len(cells)} cells, but the header on line {top} has {len(header)}. "
                f"Put quotes around a value that holds {delimiter!r}."
            )
        if any(header[len(cells) :]):
            short.append(line)
        table.rows.append((line, {name: cell for name, cell in zip(table.columns, cells, strict=False) if cell}))
        _require_at_most(len(table.rows), MOST_ROWS, "rows")
    while table.rows and _is_footer(cells := list(table.rows[-1][1].values())):
        table.notes.append(f"Line {table.rows.pop()[0]} was left out as a footer: {one_line(' '.join(cells), 40)}")
    if short := [line for line in short if table.rows and line <= table.rows[-1][0]]:
        table.notes.append(f"The last cells are missing in {counted(len(short), 'row')}, first on line {short[0]}.")
    return table


def _is_footer(cells: list[str]) -> bool:
    return bool(FOOTER.match(cells[0])) and not re.search(r"[^\W\d]", "".join(cells[1:]))


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, written in enumerate(header, 1):
        name = " ".join(written.split()) or f"column {number}"
        while name in names:
            name = f"{name} {number}"
        names[name] = None
    return list(names)


def _json(text: str, known: Known, within: str) -> Table:
    values = list(_values(text))
    unit = "line"
    if len(values) == 1:
        values, unit = list(enumerate(_unwrapped(values[0][1], known, within), 1)), "item"
    _require_at_most(len(values), MOST_ROWS, "records")
    rows = []
    for number, value in values:
        if not isinstance(value, dict | None):
            raise Problem(f'{unit} {number} is not an object. A record looks like {{"name": "Ada"}}.')
        if cells := _flat(value or {}):
            rows.append((number, cells))
    return Table(list({name: None for _, cells in rows for name in cells}), rows, unit)


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """One JSON value or many, each with its line. Numbers stay as they were written."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(value := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise Problem(f"an object at or after line {line} has the key {one_line(key)!r} twice. Keep one.")
        return value

    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=unique)
    line, start, end = 1, 0, 0
    while (gap := GAP.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise Problem(f"line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}.") from None
        except RecursionError:
            raise Problem(f"it is nested over {DEEPEST} deep.") from None
        yield line, value


def _unwrapped(value: Any, known: Known, within: str) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    lists = dict(_lists(value, ""))
    if within and within not in lists:
        raise Problem(f"it has no list named {within!r}. It has: {one_line(', '.join(lists), 300) or 'none'}.")
    if within:
        return lists[within]
    if len(value) > 1 and all(isinstance(it, dict) and any(map(known, _flat(it))) for it in value.values()):
        return [{"key": key, **record} for key, record in value.items()]
    likely = [name for name, items in lists.items() if any(known(it) for item in items[:50] for it in _flat(item))]
    if len(likely) > 1:
        raise Problem(f"it has several lists of records: {one_line(', '.join(likely), 300)}. Give one as `within`.")
    return lists[likely[0]] if likely else [value]


def _lists(value: dict[str, Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, inner in value.items():
        if isinstance(inner, list) and any(isinstance(item, dict) for item in inner):
            yield path + key, inner
        elif isinstance(inner, dict) and path.count(".") < DEEPEST:
            yield from _lists(inner, f"{path}{key}.")


def _flat(record: Any) -> Cells:
    """Nested keys are joined by dots, and the items of a list by semicolons."""
    found: dict[str, list[str]] = {}

    def visit(value: Any, name: str, depth: int) -> None:
        if depth > DEEPEST:
            raise Problem(f"it is nested over {DEEPEST} deep.")
        if isinstance(value, dict):
            for key, inner in value.items():
                visit(inner, f"{name}.{key.strip()}" if name else key.strip(), depth + 1)
        elif isinstance(value, list):
            for inner in value:
                visit(inner, name, depth + 1)
        elif value is not None and (text := value.strip() if isinstance(value, str) else json.dumps(value)):
            found.setdefault(name, []).append(text)

    visit(record, "", 0)
    return {name: "; ".join(texts) for name, texts in found.items()}
