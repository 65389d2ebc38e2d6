"""One line: who and where the agent is, and what it has used."""

import socket
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text
from textual.widget import Widget

from me.kernel.events import Event, Metered, PanesChanged, Posture, Status
from me.kernel.events.scaffold import Paced
from me.text import visible
from me.themes.palette import palette
from me.widgets.painting import Steady

SHORTEST_PLACE = 14


def short_count(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count / 1e3:.1f}k" if count >= 1000 else str(count)


class HeaderLine(Steady, Widget):
    def __init__(self, workspace: Path) -> None:
        super().__init__()
        self.agent = ""
        self.model = ""
        self._posture: Posture | None = None
        self._away = False
        self._pace = ""
        self._cwd = str(workspace)
        self._meter: Metered | None = None

    def show(self, event: Event) -> None:
        if isinstance(event, Metered):
            self._meter, self.model = event, event.model or self.model
            self.refresh()
        elif isinstance(event, Paced):
            self._pace = event.level
            self.refresh()
        elif isinstance(event, Posture):
            self._posture = event
            for trust in ("medium", "low"):
                self.set_class(event.trust == trust, f"-{trust}")
            self.refresh()
        elif isinstance(event, Status) and event.away != self._away:
            self._away = event.away
            self.refresh()
        elif isinstance(event, PanesChanged):
            cwd = next((pane.cwd for pane in event.panes if pane.name == event.active), self._cwd)
            if cwd != self._cwd:
                self._cwd = cwd
                self.refresh()

    def _facts(self) -> Iterator[tuple[int, Text]]:
        """When the line is short, those with the highest numbers go first."""
        colours = palette()
        yield 0, Text("away" * self._away, colours.warning)
        if posture := self._posture:
            trust = {"high": colours.success, "medium": colours.warning, "low": colours.error}[posture.trust]
            yield 0, Text(f"{posture.waiting} held" * bool(posture.waiting), f"bold {colours.warning}")
            if posture.mode == "default":
                yield 2 if posture.trust == "high" else 0, Text(f"{posture.trust} trust", trust)
            else:
                yield 0, Text(posture.mode, f"bold {colours.warning}")
            confined = posture.confinement
            yield 0, Text(confined, colours.success) if confined else Text("unconfined", colours.error)
            yield 0, Text("no undo" * (not posture.undo), colours.error)
        yield 2, Text(visible(self.model.removeprefix("claude-")[-28:]))
        if self._pace:
            calm, colour = self._pace == "primary", colours.warning if self._pace == "alternate" else colours.error
            yield 3 * calm, Text(f"PACE {self._pace}", colours.text if calm else f"bold {colour}")
        if meter := self._meter:
            used = meter.context_used / meter.context_size
            yield 1, Text(f"context {used:.0%}", colours.warning if used > 0.7 else colours.text)
            yield 3, Text(f"↑{short_count(meter.input_tokens)} ↓{short_count(meter.output_tokens)}")
            yield 0, Text("" if meter.cost is None else f"${meter.cost:.2f}")

    def _place(self, room: int) -> str:
        cwd = Path(self._cwd)
        if self._posture and self._posture.remote:
            return visible(f"{self._posture.remote}:{cwd}")[:room]
        place = visible(str("~" / cwd.relative_to(Path.home()) if cwd.is_relative_to(Path.home()) else cwd))
        if len(hosted := f"{socket.gethostname().split('.')[0]}:{place}") <= room:
            return hosted
        return place if len(place) <= room else "…" + place[len(place) - room + 1 :]

    def render(self) -> Text:
        colours, width, parts = palette(), self.size.width, list(self._facts())
        left = Text.assemble((" me ", f"bold reverse {colours.accent}"), " ", (visible(self.agent[:20]), "bold"), "  ")
        for most in (3, 2, 1, 0):
            right = Text(" · ", colours.muted).join(
                Text("", colours.text) + it for rank, it in parts if it and rank <= most
            )
            if (room := width - left.cell_len - right.cell_len - 3) >= SHORTEST_PLACE:
                break
        left.append(self._place(max(room, 1)), colours.muted)
        left.align("left", max(width - right.cell_len - 1, 0))
        return left + right
