"""PACE: which plan the agent is down to. In an emergency it stops and reports."""

from me.kernel.actions import Result
from me.kernel.events import Emit, Event, Heard, Metered, Notice
from me.kernel.events.scaffold import Pace, Paced
from me.kernel.faculty import Advice, Faculty, Progress, Stop
from me.kernel.ledger import Ledger, Outcome
from me.kernel.operator import Operator
from me.scaffold.layers import Layers
from me.scaffold.supervisor import Situation
from me.scaffold.trail import waits_on_purpose
from me.text import clip

CROWDED = 0.85


class Pacing(Faculty):
    def __init__(self, layers: Layers, ledger: Ledger, situation: Situation, operator: Operator, emit: Emit) -> None:
        self._layers, self._ledger, self._situation = layers, ledger, situation
        self._operator, self._emit = operator, emit
        self._crowded = False
        self._failures = 0
        self._evidence = ""
        self._warned = False
        self._shown = Paced("primary", "")
        ledger.listeners.append(self._count)

    @property
    def _level(self) -> Pace:
        limits = self._layers.thresholds
        if not self._layers.on("organization"):
            return "primary"
        if self._failures >= limits.emergency and self._warned:  # one reply with many calls is not yet an emergency
            return "emergency"
        if self._failures >= min(limits.contingent, limits.emergency) or self._crowded:
            return "contingent"
        return "alternate" if self._failures >= limits.alternate else "primary"

    async def live(self) -> None:
        self._emit(self._shown)

    async def before_step(self, progress: Progress) -> None:
        if self._operator.has_words:
            return
        self._show()
        if self._shown.level == "emergency":
            why = f"{self._failures} failures in a row without progress"
            self._emit(Notice("organization", f"PACE is at emergency: {why}.", "warning", self._evidence))
            raise Stop(f"Stopped in an emergency, after {why}.\n{self._evidence}\n{self._situation.standing()}")
        self._warned = self._failures >= min(self._layers.thresholds.contingent, self._layers.thresholds.emergency - 1)

    def advise(self) -> Advice | None:
        if self._shown.level != "contingent" or not self._warned:
            return None
        most = self._layers.thresholds.emergency
        text = f"PACE is at contingent: your turn ends once {most} in a row have failed. Take another way, or report."
        return Advice("organization", text, 6, self._evidence)

    def forget(self) -> None:
        self._crowded = False
        self._show()

    def follow(self, event: Event) -> None:
        if isinstance(event, Metered) and self._crowded != (event.context_used >= CROWDED * event.context_size):
            self._crowded = not self._crowded
            self._show()
        elif isinstance(event, Heard):
            self._failures, self._warned = 0, False
            self._show()

    def _show(self) -> None:
        paced = Paced(self._level, self._layers.role * self._layers.on("organization"))
        if paced != self._shown:
            self._shown = paced
            self._emit(paced)

    def _count(self, outcome: Outcome, result: Result) -> None:
        """The ledger's streak, less the polls in it: a server that is not up yet is no emergency."""
        counts = outcome.failed and not waits_on_purpose(outcome, result, self._situation.job_alive())
        self._failures = min(self._failures + counts, self._ledger.stuck)
        if counts:
            self._evidence = self._situation.censor(f"{outcome.call.gist}\n{clip(result.text, 600)}")
