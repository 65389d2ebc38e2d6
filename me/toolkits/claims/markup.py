"""The words of a feed's HTML."""

import html
import re
from html.parser import HTMLParser

BLOCK = re.compile(r"p|div|li|tr|[bh]r|pre|blockquote|d[td]|h[1-6]|section|article|summary|details|figcaption")
UNSEEN = ("script", "style")
# Without these, a struck-out date would pass for a current one, and ten to the sixth for 106.
OPENING = {"sup": "^", **dict.fromkeys(("del", "s", "strike"), "[struck out: ")}
CLOSING = {**dict.fromkeys(("td", "th"), " | "), **dict.fromkeys(("del", "s", "strike"), "]")}
SURELY_HTML = re.compile(r"(?i)</[a-z]\w*\s*>|<(?:p|li|[bh]r|img|div)\b")
TRIPS_THE_PARSER = re.compile(r"(?<=<!)\[|&#\d{9,}")


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._hidden = tag in UNSEEN
        self.pieces.append("\n" if BLOCK.fullmatch(tag) else OPENING.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        self.pieces.append("\n" if BLOCK.fullmatch(tag) else CLOSING.get(tag, ""))

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.pieces.append(data)


def words_of(markup: str) -> str:
    """RSS calls every description HTML, also an advisory in plain text that speaks of a <script> tag."""
    markup = TRIPS_THE_PARSER.sub("", markup)
    if not SURELY_HTML.search(markup):
        return html.unescape(markup)
    # Never closed: only that step takes quadratic time, on unfinished tags. The last tag flushes the last words.
    (parser := _Words()).feed(f"{markup}<p>")
    return "".join(parser.pieces)
