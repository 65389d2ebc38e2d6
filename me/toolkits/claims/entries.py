"""Turns a feed's bytes into plain text, an entry at a time."""

import html
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from xml.sax import SAXException

import feedparser

from me.toolkits.claims.fetching import BadFeed, Fetched
from me.toolkits.claims.records import now
from me.toolkits.views import flat

MOST_ENTRIES, LONGEST_MARKUP = 1_000, 200_000
# HTML parsers take minutes over a page of unclosed tags. These take one pass.
UNSEEN = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)|&#\d{9,}")
BLOCK = re.compile(r"(?i)</?(?:p|div|li|tr|br|pre|blockquote|d[td]|h[1-6])\b[^<>]*>")
CELL_END, TAG = re.compile(r"(?i)</t[dh]>"), re.compile(r"</?[A-Za-z][^<>]*>")
ROOT_CLOSED = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")


@dataclass(frozen=True)
class Entry:
    key: str
    title: str
    markup: str
    is_html: bool
    link: str
    when: datetime

    @property
    def text(self) -> str:
        return _plain(self.markup, self.is_html)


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
    return Page(_title(parsed.feed), [it for it in entries[:MOST_ENTRIES] if it.title or it.markup], fetched.validators)


def _entry(entry: Any, moment: datetime) -> Entry:
    bodies = filter(None, [*entry.get("content", ()), entry.get("summary_detail")])
    body: dict[str, str] = max(bodies, key=lambda it: len(it["value"]), default={"value": "", "type": ""})
    title, link, fields = _title(entry), flat(entry.get("link", ""))[:500], dict(entry)
    link *= link.startswith(("http://", "https://"))
    when = moment
    with suppress(ValueError):
        if stamp := fields.get("published_parsed") or fields.get("updated_parsed"):
            when = min(max(datetime(*stamp[:6]).replace(tzinfo=UTC), datetime.fromtimestamp(0, UTC)), moment)
    # Entries of a changelog often share one link.
    key = entry.get("id") or f"{link} {title or body['value']} {fields.get('published', '')}"
    return Entry(key, title, body["value"][:LONGEST_MARKUP], "html" in body["type"], link, when)


def _title(part: Any) -> str:
    detail = part.get("title_detail")
    return flat(_plain(detail["value"][:2_000], "html" in detail["type"]))[:300] if detail else ""


def _plain(markup: str, is_html: bool) -> str:
    if is_html:
        markup = html.unescape(TAG.sub("", CELL_END.sub(" | ", BLOCK.sub("\n", UNSEEN.sub("", markup)))))
    return "\n".join(filter(None, map(flat, markup.splitlines())))
