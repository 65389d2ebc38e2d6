"""The daemon tree. A daemon lights up as the focus comes near it."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.text import Text

from me.kernel.events import Event
from me.kernel.events.daemons import DaemonsChanged, DaemonView
from me.kernel.intents.daemons import ControlDaemon
from me.themes.palette import palette
from me.widgets.sections.section import Offer, Row, Section, heading, hint, line

SIGNS = {"running": "●", "starting": "◌", "stopping": "◌", "stopped": "○", "disabled": "⊘", "failed": "✗"}
LIT, DIM = 0.6, 0.3
OPEN = Offer("v", "view", "daemons")


def daemon_line(it: DaemonView, width: int, branch: str) -> Text:
    """Its state, its name, its relevance, and the share of its hour's tokens that it has used."""
    colours, up = palette(), it.state in ("running", "starting")
    lit = up and it.relevance is not None and it.relevance >= LIT
    dim = not up or (it.relevance or 1) < DIM
    colour = colours.error if it.state == "failed" else f"bold {colours.accent}" if lit else colours.muted * dim
    relevance = "" if it.relevance is None else f"{it.relevance:.1f} "
    figures = f"{relevance}{it.tokens_used / max(it.tokens_allowed, 1):3.0%}" if up else it.state
    name = line(f"{'◉' if it.busy else SIGNS[it.state]} {it.name}", width - len(figures) - 2, colour)
    name.align("left", width - len(figures) - 1)
    return Text.assemble((branch, colours.muted), name, (figures, colour if lit else colours.muted))


def branches(daemons: Iterable[DaemonView]) -> Iterator[tuple[str, list[tuple[str, DaemonView]]]]:
    for group, members in groupby(daemons, key=lambda it: it.group):
        *others, last = members
        yield group, [*(("├", it) for it in others), ("└", last)]


def engine(state: DaemonsChanged) -> str:
    """What they run on."""
    model = f"{state.tokens_a_second:.0f} tokens/s · {state.device}" if state.device else state.model
    return f"{model} · ${state.cost:.4f}" if state.cost else model


class Daemons(Section):
    rank, keeps = 60, 10

    def __init__(self) -> None:
        self._state = DaemonsChanged()

    def show(self, event: Event) -> bool:
        if isinstance(event, DaemonsChanged):
            self._state = event
        return isinstance(event, DaemonsChanged)

    def rows(self, width: int) -> Iterable[Row]:
        state = self._state
        if not state.daemons:
            return
        yield heading("Daemons", width, state.runlevel, OPEN, Offer("l", "runlevel", "runlevel"))
        if state.why_off:
            yield Row(
                line("Off. /local adds a model.", width, palette().muted),
                "local",
                (Offer("m", "set up", "local"),),
            )
        elif engine(state):
            yield hint(engine(state), width)
        for group, members in branches(state.daemons):
            yield hint(group, width)
            for branch, it in members:
                up = it.state in ("running", "starting")
                switch = ControlDaemon("stop" if up else "enable" if it.state == "disabled" else "start", it.name)
                offers = (OPEN, Offer("x", switch.verb, switch), Offer("n", "run now", ControlDaemon("run", it.name)))
                yield Row(daemon_line(it, width, branch), f"daemon {it.name}", offers)
