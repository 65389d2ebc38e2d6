"""What the sidebar needs from each of its sections."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Protocol

from rich.text import Text

from me.kernel.events import Event
from me.kernel.intents import Intent
from me.text import one_line, visible
from me.themes.palette import palette


@dataclass(frozen=True)
class Edit:
    """Asks for a line of text, and makes an intent of it."""

    question: str
    intent: Callable[[str], Intent]
    text: str = ""
    may_be_empty: bool = False


@dataclass(frozen=True)
class Offer:
    key: str
    label: str
    does: Intent | Edit | str
    """A string names an entry of the action table."""


@dataclass(frozen=True)
class Row:
    text: Text
    key: str = ""
    """Keeps the cursor on this row as others come and go."""
    offers: tuple[Offer, ...] = ()
    """Enter takes the first."""


class Section(Protocol):
    """The sidebar has each subclass in this folder, by `rank`. One with no rows takes no room."""

    rank: ClassVar[int]

    def show(self, event: Event) -> bool:
        """Whether the section has changed."""

    def rows(self, width: int) -> Iterable[Row]: ...


def heading(title: str, width: int, note: str = "", *offers: Offer) -> Row:
    note = note or "".join(f"+ {offer.label}" for offer in offers[:1])
    gap = " " * max(width - len(title) - len(note), 1)
    return Row(Text.assemble((title, f"bold {palette().accent}"), gap, (note, palette().muted)), title, offers)


def line(text: str, width: int, colour: str = "") -> Text:
    return Text(visible(one_line(text, max(width, 2))), colour)


def hint(text: str, width: int) -> Row:
    return Row(line(text, width, palette().muted))
