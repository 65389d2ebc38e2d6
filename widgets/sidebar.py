"""The body at a glance. A cursor picks a row, and the row says what can be done with it."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from rich.style import StyleType
from rich.text import Span, Text
from textual import events
from textual.message import Message
from textual.strip import Strip

from me.discovery import subclasses_in
from me.kernel.events import Event
from me.themes.palette import palette
from me.widgets.looks import jump_title, pointed_at
from me.widgets.messages import Intended, Invoked
from me.widgets.painting import NO_ROW, RowPanel
from me.widgets.prose import base_style, lines_of
from me.widgets.sections.section import Edit, Offer, Row, Section, ruled

ANYWHERE = "asfrc"
"""Keys that work wherever the cursor is."""


class Sidebar(RowPanel, can_focus=True):
    @dataclass
    class WantsText(Message):
        edit: Edit

    class Folded(Message):
        pass

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.border_title = jump_title("sidebar")
        self.folded: tuple[str, ...] = ()
        self._sections = [kind() for kind in subclasses_in("me.widgets.sections", Section)]  # type: ignore[type-abstract]
        self._drawn: dict[Section, list[tuple[Row, Strip]]] = {}
        self._stale = set(self._sections)
        self._lines: list[tuple[Row, Strip]] | None = None
        self._offered: list[Strip] = []
        self._cursor = "Working set"
        self._top = 0
        self._painted: list[Strip] = []

    def show(self, event: Event) -> None:
        for section in self._sections:
            if section.show(event):
                self._stale.add(section)

    def catch_up(self) -> None:
        """After the events of a frame."""
        if self._stale and self.display:
            self._redraw()

    def restyle(self) -> None:
        _strip_of.cache_clear()
        self.on_resize()

    def rows(self) -> list[Strip]:
        return self._painted

    def on_resize(self) -> None:
        self._stale = set(self._sections)
        self._redraw()

    def on_show(self) -> None:
        self.on_resize()

    def on_focus(self) -> None:
        self._redraw()

    def on_blur(self) -> None:
        self._redraw()

    def on_key(self, event: events.Key) -> None:
        rows = [row for row, _ in self._laid_out() if row.offers or row.note is not None]
        at = next((n for n, row in enumerate(rows) if row.key == self._cursor), 0)
        if event.key in ("up", "down"):
            self._point_at(rows[(at + (1 if event.key == "down" else -1)) % len(rows)])
        elif event.key == "space" or (event.key == "enter" and not rows[at].offers):
            self._fold(next((row for row in rows[at::-1] if row.note is not None), rows[at]))
        elif event.key == "enter":
            self._take(rows[at].offers[0])
        elif offer := next((it for it in self._offers() if it.key == event.character), None):
            self._take(offer)

    def on_click(self, event: events.Click) -> None:
        at, lines = event.get_content_offset(self), self._laid_out()
        if offer := next((it for it in self._offers() if it.key == event.style.meta.get("offer")), None):
            self._take(offer)
        elif at and at.y < self.size.height - len(self._offered) and self._top + at.y < len(lines):
            row = lines[self._top + at.y][0]
            if row.note is not None and (at.x < 2 or not row.offers or row.key in self.folded):
                self._fold(row)
            elif row.offers:
                self._point_at(row)
                if event.chain > 1 or (len(row.offers) == 1 and isinstance(row.offers[0].does, Edit | str)):
                    self._take(row.offers[0])

    def on_mouse_scroll_up(self) -> None:
        self._top -= 3
        self._redraw()

    def on_mouse_scroll_down(self) -> None:
        self._top += 3
        self._redraw()

    def _fold(self, heading: Row) -> None:
        self.folded = tuple(sorted(set(self.folded) ^ {heading.key}))
        self._point_at(heading)
        self.post_message(self.Folded())

    def _take(self, offer: Offer) -> None:
        if isinstance(offer.does, Edit):
            self.post_message(self.WantsText(offer.does))
        else:
            self.post_message(Invoked(offer.does) if isinstance(offer.does, str) else Intended(offer.does))

    def _offers(self) -> list[Offer]:
        rows = [row for section in self._sections for row, _ in self._drawn.get(section, ())]
        offers = [offer for row in rows if row.key == self._cursor for offer in row.offers]
        offers += [offer for row in rows for offer in row.offers if offer.key in ANYWHERE]
        return [offer for n, offer in enumerate(offers) if all(offer.key != it.key for it in offers[:n])]

    def _point_at(self, row: Row) -> None:
        self._cursor = row.key
        self._redraw()
        y = next(n for n, (it, _) in enumerate(self._laid_out()) if it.key == row.key)
        self._top = min(
            max(self._top, y + 2 - self.size.height + len(self._offered)), max(y - 8, 0) if y < self._top else y
        )
        self._redraw()

    def _redraw(self) -> None:
        """Most steps change only a few rows."""
        self._lines, before = None, self._painted
        self._painted = self._in_view()
        self.repaint(y for y, (now, was) in enumerate(zip_longest(self._painted, before)) if now != was)

    def _in_view(self) -> list[Strip]:
        lines, width, colours = self._laid_out(), self.size.width, palette()
        room, cursor = max(self.size.height - len(self._offered), 0), self._cursor if self.has_focus else None
        strips = [
            pointed_at(strip.adjust_cell_length(width, base_style())) if row.key == cursor else strip
            for row, strip in lines[self._top : self._top + room]
        ]
        strips += [NO_ROW]
        strips += (_strip(Text(colours.textured(y, width), colours.border), width) for y in range(len(strips), room))
        return strips[:room] + self._offered

    def _laid_out(self) -> list[tuple[Row, Strip]]:
        if self._lines is None:
            width = self.size.width
            for section in self._sections:
                if section in self._stale:
                    self._drawn[section] = [(row, _strip(row.text, width)) for row in section.rows(width)]
            self._stale.clear()
            if not any(map(self._has_cursor, self._sections)):
                self._cursor = "Working set"
            self._offered = lines_of(self._spell_offers(), width) if self.has_focus else []
            self._lines = self._stacked(self.size.height - len(self._offered))
            self._top = max(min(self._top, len(self._lines) - self.size.height + len(self._offered)), 0)
        return self._lines

    def _stacked(self, room: int) -> list[tuple[Row, Strip]]:
        """With the focus, the section of the cursor shows whole, and the sidebar scrolls if it must."""
        sections = [it for it in self._sections if self._drawn[it]]
        wants = [1 if self._drawn[it][0][0].key in self.folded else len(self._drawn[it]) for it in sections]
        whole = [want * (self.has_focus and self._has_cursor(it)) for it, want in zip(sections, wants, strict=True)]
        given = share(wants, [it.keeps for it in sections], room, whole)
        airy, lines = sum(wants) + len(wants) - 1 <= room, list[tuple[Row, Strip]]()
        for section, count in zip(sections, given, strict=True):
            drawn = self._drawn[section][:count]
            first, hidden = drawn[0][0], len(self._drawn[section]) - len(drawn)
            if first.note is not None and (hidden or first.key in self.folded):
                first = ruled(first, self.size.width, first.key in self.folded, hidden)
                drawn[0] = first, _strip(first.text, self.size.width)
            lines += [(Row(Text()), NO_ROW)] * bool(lines and airy) + drawn
        return lines

    def _has_cursor(self, section: Section) -> bool:
        return any(row.key == self._cursor for row, _ in self._drawn[section])

    def _spell_offers(self) -> Text:
        offers = [(it.key, it.label) for it in self._offers()] + [("space", "fold")]
        texts = [
            Text.assemble((key, f"bold {palette().accent}"), (f"·{label}", palette().muted)) for key, label in offers
        ]
        for text, (key, _) in zip(texts, offers, strict=True):
            text.apply_meta({"offer": key})
        return Text("  ").join(texts)


def share(wants: list[int], keeps: list[int], room: int, owed: list[int]) -> list[int]:
    """Rows for each: its heading or what it is owed whatever the room, then in turn what it keeps, then the rest."""
    given = [max(it, 1) for it in owed]
    for limits in (list(map(min, wants, keeps)), wants):
        while sum(given) < room and (short := [n for n, limit in enumerate(limits) if given[n] < limit]):
            for n in short[: room - sum(given)]:
                given[n] += 1
    return given


def _strip(text: Text, width: int) -> Strip:
    return _strip_of(text.plain, text.style, tuple(text.spans), width)


@lru_cache(maxsize=512)
def _strip_of(plain: str, style: StyleType, spans: tuple[Span, ...], width: int) -> Strip:
    text = Text(plain, style, spans=list(spans))
    text.truncate(width, overflow="ellipsis")
    return lines_of(text, width)[0]
