"""The body at a glance. A cursor picks a row, and the row says what can be done with it."""

from dataclasses import dataclass
from functools import lru_cache

from rich.style import StyleType
from rich.text import Span, Text
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from me.discovery import subclasses_in
from me.kernel.events import Event
from me.themes.palette import palette
from me.widgets.messages import Intended, Invoked
from me.widgets.pacer import Pacer
from me.widgets.prose import lines_of
from me.widgets.sections.section import Edit, Offer, Row, Section
from me.widgets.selectable import highlight

ANYWHERE = "asfrc"
"""Keys that work wherever the cursor is."""


class Sidebar(Widget, can_focus=True):
    @dataclass
    class WantsText(Message):
        edit: Edit

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.border_title = "body"
        self._sections = [kind() for kind in subclasses_in("me.widgets.sections", Section)]  # type: ignore[type-abstract]
        self._drawn: dict[Section, list[tuple[Row, Strip]]] = {}
        self._lines: list[tuple[Row, Strip]] | None = None
        self._offered: list[Strip] = []
        self._cursor = "Working set"
        self._top = 0
        self._painted: list[Strip] = []
        self._pacer = Pacer(self._redraw)

    def show(self, event: Event) -> None:
        for section in self._sections:
            if section.show(event):
                self._drawn.pop(section, None)
                self._pacer.request()

    def render_line(self, y: int) -> Strip:
        return self._painted[y] if y < len(self._painted) else Strip.blank(self.size.width, self.rich_style)

    def on_unmount(self) -> None:
        self._pacer.cancel()

    def _line(self, y: int) -> Strip:
        lines, room = self._laid_out(), self.size.height - len(self._offered)
        if y >= room:
            strip = self._offered[y - room]
        elif self._top + y < len(lines):
            row, strip = lines[self._top + y]
            if self.has_focus and row.key == self._cursor:
                strip = highlight(strip.adjust_cell_length(self.size.width, self.rich_style), 0, self.size.width)
        else:
            strip = Strip([])
        return strip.adjust_cell_length(self.size.width, self.rich_style)

    def on_resize(self) -> None:
        self._drawn = {}
        self._redraw()

    def on_focus(self) -> None:
        self._redraw()

    def on_blur(self) -> None:
        self._redraw()

    def on_key(self, event: events.Key) -> None:
        rows = [row for row, _ in self._laid_out() if row.offers]
        at = next((n for n, row in enumerate(rows) if row.key == self._cursor), 0)
        if event.key in ("up", "down"):
            self._point_at(rows[(at + (1 if event.key == "down" else -1)) % len(rows)])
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
            if row.offers:
                self._point_at(row)
                if event.chain > 1 or (len(row.offers) == 1 and isinstance(row.offers[0].does, Edit | str)):
                    self._take(row.offers[0])

    def on_mouse_scroll_up(self) -> None:
        self._top -= 3
        self._redraw()

    def on_mouse_scroll_down(self) -> None:
        self._top += 3
        self._redraw()

    def _take(self, offer: Offer) -> None:
        does = offer.does
        self.post_message(
            self.WantsText(does)
            if isinstance(does, Edit)
            else Invoked(does)
            if isinstance(does, str)
            else Intended(does)
        )

    def _offers(self) -> list[Offer]:
        rows = [row for row, _ in self._lines or ()]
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
        self._painted = [self._line(y) for y in range(self.size.height)]
        changed = [y for y, strip in enumerate(self._painted) if y >= len(before) or strip != before[y]]
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def _laid_out(self) -> list[tuple[Row, Strip]]:
        if self._lines is None:
            width, self._lines = self.size.width, []
            for section in self._sections:
                if section not in self._drawn:
                    self._drawn[section] = [(row, _strip(row.text, width)) for row in section.rows(width)]
                drawn = self._drawn[section]
                self._lines += [(Row(Text()), Strip([]))] * bool(self._lines and drawn) + drawn
            if all(row.key != self._cursor for row, _ in self._lines):
                self._cursor = "Working set"
            self._offered = lines_of(self._spell_offers(), width) if self.has_focus else []
            self._top = max(min(self._top, len(self._lines) - self.size.height + len(self._offered)), 0)
        return self._lines

    def _spell_offers(self) -> Text:
        texts = [
            Text.assemble((it.key, f"bold {palette().accent}"), (f"·{it.label}", palette().muted))
            for it in self._offers()
        ]
        for text, offer in zip(texts, self._offers(), strict=True):
            text.apply_meta({"offer": offer.key})
        return Text("  ").join(texts)


def _strip(text: Text, width: int) -> Strip:
    return _strip_of(text.plain, text.style, tuple(text.spans), width)


@lru_cache(maxsize=512)
def _strip_of(plain: str, style: StyleType, spans: tuple[Span, ...], width: int) -> Strip:
    text = Text(plain, style, spans=list(spans))
    text.truncate(width, overflow="ellipsis")
    return lines_of(text, width)[0]
