"""Turns a feed's bytes into plain text, an entry at a time."""

import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from xml.sax import SAXException

import feedparser
from dateutil import parser as dates

from me.toolkits.claims.fetching import BadFeed, Fetched
from me.toolkits.claims.markup import words_of
from me.toolkits.claims.records import now
from me.toolkits.views import flat

MOST_ENTRIES, LONGEST_MARKUP = 1_000, 200_000
MISREAD_DATE = re.compile(r"\d{4}/|\d{9,}$")
"""feedparser takes the first four digits for the whole."""
ROOT_CLOSED = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")


@dataclass(frozen=True)
class Entry:
    key: str
    title: str
    text: str
    link: str
    when: datetime
    is_dated: bool
    """Else `when` is now."""


@dataclass(frozen=True)
class Page:
    title: str
    entries: list[Entry]
    """The newest first."""
    validators: dict[str, str]


def read_page(fetched: Fetched) -> Page:
    """Blocks. Small faults of XML are forgiven, as feed readers do."""
    narrow = fetched.data.replace(b"\0", b"")  # so that UTF-16 is seen through
    prologue = re.split(rb"<\w", narrow, maxsplit=1)[0]
    if b"<!ENTITY" in prologue:
        raise BadFeed("it declares XML entities, which can swell without limit")
    try:
        # A stream, since feedparser takes even bytes for the name of a file.
        parsed = feedparser.parse(
            io.BytesIO(fetched.data), response_headers=fetched.headers, sanitize_html=False, resolve_relative_uris=False
        )
    except Exception as error:  # its lenient parser fails in many ways
        raise BadFeed(f"it cannot be read as RSS or Atom ({type(error).__name__})") from None
    if not parsed.get("version"):
        raise BadFeed("it is not RSS or Atom. Give the feed's own address, not its web page's")
    if isinstance(parsed.get("bozo_exception"), SAXException) and not (parsed.entries and ROOT_CLOSED.search(narrow)):
        raise BadFeed("its XML is broken or cut short")
    moment = now()
    entries = sorted((_entry(it, moment) for it in parsed.entries), key=lambda it: it.when, reverse=True)
    uses = Counter(it.key for it in entries)  # some sites give every entry one id
    entries = [replace(it, key=f"{it.key} {it.title}") if uses[it.key] > 1 else it for it in entries[:MOST_ENTRIES]]
    return Page(_title(parsed.feed), [it for it in entries if it.title or it.text], fetched.validators)


def _entry(entry: Any, moment: datetime) -> Entry:
    bodies = filter(None, [*entry.get("content", ()), entry.get("summary_detail")])
    body: dict[str, str] = max(bodies, key=lambda it: len(it["value"]), default={"value": "", "type": ""})
    title, link, fields = _title(entry), flat(entry.get("link", ""))[:500], dict(entry)
    link *= link.startswith(("http://", "https://"))
    when = _date(fields, "published") or _date(fields, "updated")
    # Entries of a changelog often share one link.
    key = entry.get("id") or f"{link} {title or body['value']} {fields.get('published', '')}"
    text = _plain(body["value"][:LONGEST_MARKUP], "html" in body["type"])
    return Entry(key, title, text, link, min(when or moment, moment), bool(when))


def _date(fields: dict[str, Any], name: str) -> datetime | None:
    written, stamp = fields.get(name, "")[:80], fields.get(f"{name}_parsed")
    with suppress(ValueError, OverflowError):
        if stamp and not MISREAD_DATE.match(written):
            when = datetime(*stamp[:6]).replace(tzinfo=UTC)
        else:
            when = dates.parse(written, ignoretz=True, dayfirst=bool(re.match(r"\d\d?\.", written))).replace(tzinfo=UTC)
        return when if when.year > 1970 else None  # earlier ones stand in for none
    return None


def _title(part: Any) -> str:
    detail = part.get("title_detail")
    return flat(_plain(detail["value"][:2_000], "html" in detail["type"]))[:300] if detail else ""


def _plain(markup: str, is_html: bool) -> str:
    return "\n".join(filter(None, map(flat, (words_of(markup) if is_html else markup).splitlines())))
