"""The words and dates of a text, as search compares them."""

import calendar
import functools
import re
from dataclasses import dataclass
from datetime import UTC, datetime

import Stemmer
from dateutil import parser

WORD = re.compile(r"[^\W_]+")
COMPOUND = re.compile(r"(?<![^\W_])[^\W_]+(?:[_./:-]+[^\W_]+)+")
STOPWORDS = frozenset(
    """a about after all also am an and any are as at be been before being both but by can could d did do does doing
    for from had has have having he her hers him his how i if in into is it its just ll m may me might my no not of on
    or our re s she should so some such t than that the their them then there these they this those to too us ve very
    was we were what when where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
MONTHS = [name.lower() for name in calendar.month_name]
DAY = r"(\d\d?)(?:st|nd|rd|th)?"
SPOKEN_DATE = re.compile(rf"\b(?:{DAY} (?:of )?)?({'|'.join(MONTHS[1:])})\b(?: {DAY}\b)?(?:,? (\d{{4}}))?")
ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b")
TOLD_WITHIN_DAYS = 3
"""Things are written down a little after they happen."""

stem = functools.lru_cache(1 << 16)(Stemmer.Stemmer("english").stemWord)


def terms(text: str) -> dict[str, str]:
    """Each stem with a word that has it. A path or a code counts in its parts, and whole."""
    text = text.casefold()
    words = {stem(word): word for word in WORD.findall(text) if word not in STOPWORDS}
    return words | {compound: compound for compound in COMPOUND.findall(text)}


def identifiers(text: str) -> list[str]:
    """Paths, codes and the like, which only mean something when they match exactly."""
    found = [token.strip("\"'`()[]<>,.;:!?") for token in text.casefold().split()]
    return [
        it for it in found if len(it) > 2 and re.search(r"\d|\w[_./]+\w", it) and not re.fullmatch(r"(19|20)\d\d", it)
    ]


@functools.lru_cache(1 << 12)
def moment(when: str) -> float | None:
    """None for what is no date, and for one such as 01/02/2024, which could be two."""
    try:
        if re.fullmatch(r"\d{9,10}(?:\.\d+)?", when):
            return float(when)
        readings = {
            parser.parse(when[:100], default=datetime(year, 1, 1), dayfirst=dayfirst and not when[:4].isdigit())
            for year, dayfirst in ((2000, False), (2004, True))
        }
        found = readings.pop()
        return None if readings else found.replace(tzinfo=found.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


@dataclass(frozen=True)
class NamedDate:
    """Zero stands for a part that was not named."""

    year: int
    month: int
    day: int

    def fit(self, timestamp: float) -> float:
        date = datetime.fromtimestamp(timestamp, UTC)
        if date.month != self.month or self.year not in (0, date.year):
            return 0.0
        return 1.0 if self.day and 0 <= date.day - self.day <= TOLD_WITHIN_DAYS else 0.5


def named_dates(text: str) -> list[NamedDate]:
    text = text.lower()
    dates = [NamedDate(int(year), int(month), int(day or 0)) for year, month, day in ISO_DATE.findall(text)]
    for before, month, after, year in SPOKEN_DATE.findall(text):
        if month != "may" or before or after or year or "in may" in text:
            dates.append(NamedDate(int(year or 0), MONTHS.index(month), int(before or after or 0)))
    return dates
