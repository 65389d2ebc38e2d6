"""What the sidebar needs from each of its sections."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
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
    note: str | None = None
    """What a heading has at its right. Other rows have None."""


class Section(Protocol):
    """The sidebar has each subclass in this folder, by `rank`. One with no rows takes no room."""

    rank: ClassVar[int]
    keeps: ClassVar[int] = 4
    """When height is short, it gets this many rows, its heading included, before any section gets more."""

    def show(self, event: Event) -> bool:
        """Whether the section has changed."""

    def rows(self, width: int) -> Iterable[Row]: ...


def heading(title: str, width: int, note: str = "", *offers: Offer) -> Row:
    return ruled(Row(Text(), title, offers, note or "".join(f"+ {offer.label}" for offer in offers[:1])), width)


def ruled(row: Row, width: int, folded: bool = False, hidden: int = 0) -> Row:
    """Draws a heading, which tells of the rows that are out of view."""
    colours = palette()
    left = Text.assemble(
        ("▸ " if folded else "▾ ", colours.muted),
        (visible(row.key), f"bold {colours.heading}"),
        (f" +{hidden} " if hidden else " ", colours.muted),
    )
    note = Text(f" {visible(one_line(row.note, max(width - left.cell_len - 1, 2)))}" if row.note else "", colours.muted)
    rule = colours.rule * (width - left.cell_len - note.cell_len)
    return replace(row, text=Text.assemble(left, (rule, colours.border), note))


def line(text: str, width: int, colour: str = "") -> Text:
    return Text(visible(one_line(text, max(width, 2))), colour)


def hint(text: str, width: int) -> Row:
    return Row(line(text, width, palette().muted))
