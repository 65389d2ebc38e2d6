"""The completions on offer, just above the prompt."""

from collections.abc import Callable
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.widget import Widget

from me.text import one_line, visible
from me.themes.palette import palette

MOST_ROWS = 7


@dataclass(frozen=True)
class Offer:
    text: str
    """What takes the place of the word being typed."""
    label: str
    about: str = ""
    whole: bool = False
    """Whether nothing has to follow, so that enter can send it."""


class Menu(Widget):
    DEFAULT_CSS = "Menu { height: auto; background: $surface; display: none; }"

    def __init__(self, pick: Callable[[], None]) -> None:
        super().__init__()
        self._pick = pick
        self.offers: list[Offer] = []
        self._index = self._first = 0

    @property
    def chosen(self) -> Offer:
        return self.offers[self._index]

    @property
    def _rows(self) -> int:
        """In a low panel, most of the room stays the conversation's."""
        room = self.parent.size.height if isinstance(self.parent, Widget) else 0
        return min(max(room // 3, 2), MOST_ROWS)

    def offer(self, offers: list[Offer]) -> None:
        if offers != self.offers:
            resized = min(len(offers), self._rows) != min(len(self.offers), self._rows)
            self.offers, self._index, self._first, self.display = offers, 0, 0, bool(offers)
            self.refresh(layout=resized)

    def move(self, by: int) -> None:
        self._index = (self._index + by) % len(self.offers)
        self._first = min(max(self._first, self._index - self._rows + 1), self._index)
        self.refresh()

    def get_content_height(self, *_: object) -> int:
        return min(len(self.offers), self._rows)

    def render(self) -> Text:
        colours, width, rows = palette(), self.size.width, []
        shown = self.offers[self._first : self._first + self._rows]
        column = min(max((len(it.label) for it in shown), default=0), width // 2)
        for n, offer in enumerate(shown, self._first):
            label = visible(offer.label).replace("\n", "␊")
            label = label if len(label) <= width - 4 else f"…{label[5 - width :]}"
            chosen = n == self._index
            row = Text.assemble(
                (f" {'›' if chosen else ' '} {label:{column}}", f"bold {colours.accent}" if chosen else colours.text),
                (f"  {visible(one_line(offer.about, 200))}".rstrip(), colours.muted),
            )
            row.truncate(width, overflow="ellipsis", pad=True)
            row.stylize(f"on {colours.selection}" if chosen else "")
            rows.append(row)
        return Text("\n", no_wrap=True).join(rows)

    def on_click(self, event: events.Click) -> None:
        if self._first + event.y < len(self.offers):
            self._index = self._first + event.y
            self._pick()
