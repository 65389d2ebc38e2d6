"""The latest moves, the newest first."""

from collections.abc import Iterable

from me.kernel.events import Event, Located
from me.widgets.sections.section import Row, Section, heading, hint, line

MOVES_SHOWN = 3


class Route(Section):
    rank, keeps = 70, 2

    def __init__(self) -> None:
        self._here: Located | None = None

    def show(self, event: Event) -> bool:
        if isinstance(event, Located):
            self._here = event
        return isinstance(event, Located)

    def rows(self, width: int) -> Iterable[Row]:
        here = self._here
        yield heading("Route", width, here.transport if here else "")
        for move in reversed(here.route[-MOVES_SHOWN:]) if here else ():
            method, arrival = move.partition(":")[0], move.partition(" → ")[2]
            place, bracket, intent = arrival.partition(" (")
            host, _, path = place.rpartition(":")
            yield Row(line(f"{method} → {host or path.rpartition('/')[2] or '/'}{bracket}{intent}", width))
        if not (here and here.route):
            yield hint("Its moves will show here.", width)
