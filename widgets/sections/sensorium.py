"""The sensors by salience. One flares when a trigger has appeared in it."""

import time
from collections.abc import Iterable

from me.kernel.events import Event, Sensed
from me.kernel.intents import AddSensor, RemoveSensor
from me.themes.palette import palette
from me.widgets.sections.section import Edit, Offer, Row, Section, heading, hint, line

ADD_SENSOR = Offer("s", "sensor", Edit("A file or pattern to watch, such as logs/*.log", AddSensor))
WITH_READING = 2


class Sensorium(Section):
    rank = 50

    def __init__(self) -> None:
        self._state = Sensed(())

    def show(self, event: Event) -> bool:
        if isinstance(event, Sensed):
            self._state = event
        return isinstance(event, Sensed)

    def rows(self, width: int) -> Iterable[Row]:
        yield heading("Sensorium", width, "", ADD_SENSOR)
        for n, reading in enumerate(self._state.readings):
            # A time of day, and not an age, which would have an idle screen draw.
            when = time.strftime("%H:%M", time.localtime(reading.changed_at)) if reading.changed_at else "  –  "
            sign, colour = ("▲", f"bold {palette().error}") if reading.triggered else ("·", "")
            text = line(f"{sign} {reading.sensor}", width - 11, colour)
            text.align("left", width - 10)
            text.append(f"{when} {reading.salience:.2f}", palette().muted)
            yield Row(
                text,
                f"sensor {reading.sensor}",
                (Offer("v", "view", "body"), Offer("d", "remove", RemoveSensor(reading.sensor))),
            )
            if n < WITH_READING and reading.salience > 0.2:
                yield hint(reading.text.strip().rpartition("\n")[2], width)
        if not self._state.readings:
            yield hint("Watched files show here.", width)
