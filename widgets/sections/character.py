"""The strongest traits and the last decision."""

from collections.abc import Iterable

from me.kernel.events import CharacterChanged, Event
from me.widgets.sections.section import Offer, Row, Section, heading, hint, line

EVIDENCE = Offer("c", "evidence", "body")


class Character(Section):
    rank, keeps = 80, 1

    def __init__(self) -> None:
        self._state = CharacterChanged((), ())

    def show(self, event: Event) -> bool:
        if isinstance(event, CharacterChanged):
            self._state = event
        return isinstance(event, CharacterChanged)

    def rows(self, width: int) -> Iterable[Row]:
        yield heading("Character", width, "evidence", EVIDENCE)
        yield from (Row(line(trait, width)) for trait in self._state.traits[:3])
        yield from (hint(f"decided at {decision}", width) for decision in self._state.decisions[-1:])
        if not (self._state.traits or self._state.decisions):
            yield hint("It forms as the agent acts.", width)
