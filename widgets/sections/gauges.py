"""The body's signals with their short history, and the reflexes that are on."""

from collections import deque
from collections.abc import Iterable

from rich.text import Text

from me.kernel.events import Event, Felt
from me.kernel.intents import ReleaseReflex
from me.themes.palette import palette
from me.widgets.sections.section import Offer, Row, Section, heading, hint, line

STEPS_KEPT = 32
WORSE_WHEN_HIGH = ("stress", "fatigue", "frustration")


class Gauges(Section):
    rank, keeps = 10, 9

    def __init__(self) -> None:
        self._history: deque[Felt] = deque(maxlen=STEPS_KEPT)

    def show(self, event: Event) -> bool:
        if isinstance(event, Felt):
            if self._history and self._history[-1].step == event.step:
                self._history.pop()
            self._history.append(event)
        return isinstance(event, Felt)

    def rows(self, width: int) -> Iterable[Row]:
        if not self._history:
            return
        now, colours = self._history[-1], palette()
        yield heading("Body", width, now.mode)
        for name in now.reflexes:
            release = Offer("r", "release", ReleaseReflex(name))
            yield Row(line(f"! {name}", width, f"bold {colours.warning}"), name, (release,))
            yield hint(f"  {now.reflexes[name]}", width)
        bars, room = colours.bars, max(width - 17, 1)
        for name, value in now.signals.items():
            colour = colours.gauge
            if name in WORSE_WHEN_HIGH:
                colour = (
                    colours.gauge_hot if value >= 0.75 else colours.gauge_warm if value >= 0.4 else colours.gauge_calm
                )
            past = "".join(bars[min(int(it.signals[name] * len(bars)), len(bars) - 1)] for it in self._history)
            yield Row(Text.assemble((f"{name:12}", colours.muted), f"{value:.2f} ", (past[-room:], colour)))
        if any(now.counts.values()):
            errors, switches, denials = now.counts.values()
            yield hint(f"stuck {errors} · moves {switches} · denied {denials}", width)
