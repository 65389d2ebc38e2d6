"""Dates in any spelling. The order of day and month is never guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal

from me.errors import Problem

Order = Literal["day-first", "month-first"]
YEAR_FIRST = re.compile(r"(\d{4})(?:\D{1,2}(\d\d?)\D{1,2}(\d\d?)|(\d\d)(\d\d))(?!\d)")
YEAR_LAST = re.compile(r"(\d\d?)[-./ ]+(\d\d?)[-./ ]+(\d{4}|\d\d)(?!\d)")
SERIAL = re.compile(r"(\d{5})([.,]\d+)?$")
SERIAL_ZERO = date(1899, 12, 30)
STAND_INS = {date(1, 1, 1), date(1753, 1, 1), SERIAL_ZERO, date(1900, 1, 1), date(1970, 1, 1), date.max}


def order_of(column: str, cells: Iterable[tuple[str, str]]) -> Order | None:
    """What a column's own values prove. A cell comes with its place in the file."""
    proofs: dict[Order, str] = {}
    doubtful = ""
    for place, text in cells:
        if found := YEAR_LAST.match(text):
            first, second, example = int(found[1]), int(found[2]), f"{found[0]!r} ({place})"
            if 0 < second <= 12 < first <= 31:
                proofs.setdefault("day-first", example)
            elif 0 < first <= 12 < second <= 31:
                proofs.setdefault("month-first", example)
            elif first != second and 0 < first <= 12 and 0 < second <= 12:
                doubtful = doubtful or example
    if doubtful and len(proofs) != 1:
        mixed = f", and the column has both orders: {' and '.join(proofs.values())}" if proofs else ""
        raise Problem(
            f"{doubtful} in the column {column!r} may have the day or the month first{mixed}. "
            "Give `dates` as day-first or month-first."
        )
    return next(iter(proofs), None)


@lru_cache(maxsize=65_536)
def read_date(text: str, order: Order | None) -> str | None:
    """As YYMMDD, so that a short year needs no century. Empty for a stand-in, and None for what is no date."""
    try:
        if found := YEAR_FIRST.match(text):
            day = date(*map(int, filter(None, found.groups())))
        elif found := YEAR_LAST.match(text):
            first, second, year = map(int, found.groups())
            day_first = first > 12 or (second <= 12 and order == "day-first")
            day = date(year + 2000 * (year < 100), *((second, first) if day_first else (first, second)))
        elif found := SERIAL.match(text):
            day = SERIAL_ZERO + timedelta(int(found[1]))
        else:
            day = _spelled_out(text)
    except (ValueError, OverflowError):
        return None
    return "" if day in STAND_INS else f"{day:%y%m%d}"


def _spelled_out(text: str) -> date:
    from dateutil import parser

    if len(text) > 60 or not re.search(r"[A-Za-z]{3}", text):
        raise ValueError(text)
    # The parser fills in what is missing, which two different fillings bring to light.
    one, other = (parser.parse(text, default=datetime(2000 + 4 * n, n, n), ignoretz=True).date() for n in (1, 3))
    if one != other:
        raise ValueError(text)
    return one
