"""Notices work that has left the goals."""

from collections import deque
from collections.abc import Callable, Iterable

from me.body import drift
from me.kernel.actions import Result
from me.kernel.events import Event, Heard, WorkingSetChanged
from me.kernel.faculty import Advice, Faculty, Percept
from me.kernel.ledger import Ledger, Outcome
from me.text import clip, one_line, stems

WINDOW = 12
MANY_LOOPS = 5
MOST_LEADS = 5_000
# Nearly every call or result has these, so they tie nothing to a goal.
EVERYWHERE = stems(
    "exit echo cat grep head tail read edit write file line python src lib true false type tmp home main"
)


class Authenticity(Faculty):
    """A call is on a goal when it or its result shares a word with the goals, tasks, focus or request, or when it
    follows a lead: a word that such a result brought up. It errs towards silence. Leads can carry a run anywhere, so
    one that has long had nothing else is also measured by meaning."""

    def __init__(self, ledger: Ledger, open_loops: Callable[[], list[str]], similarities: drift.Similarities) -> None:
        self._drift = drift.Drift(similarities)
        self._asked = ""
        self._open_loops = open_loops
        self._working = WorkingSetChanged()
        self._request: set[str] = set()
        self._leads: set[str] = set()
        self._on_goal: deque[bool] = deque(maxlen=WINDOW)
        ledger.listeners.append(self._weigh)

    @property
    def _adrift(self) -> bool:
        return bool(self._working.goals) and len(self._on_goal) == WINDOW and not any(self._on_goal)

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard):
            self._request = stems(clip(event.text, 4_000))
            self._asked = event.text
            self._on_goal.clear()
            self._drift.reset()
        elif isinstance(event, WorkingSetChanged):
            if event.goals != self._working.goals:
                self._on_goal.clear()
                self._leads = set()
                self._drift.reset()
            self._working = event

    async def after_run(self) -> None:
        self._drift.reset()

    def perceive(self) -> Iterable[Percept]:
        yield Percept("authenticity", f"your last {WINDOW} calls touch none of your goals" * self._adrift)

    def advise(self) -> Advice | None:
        if self._adrift or self._drift.found:
            goal, calls = one_line(self._working.goals[0], 120), drift.WINDOW if self._drift.found else WINDOW
            return Advice(
                "authenticity",
                f"Your last {calls} calls seem far from the goal: {goal}. Return to it, or change the goals.",
                4,
            )
        if len(self._open_loops()) >= MANY_LOOPS:
            return Advice(
                "authenticity", "Many things are left running or staged. Close those that you are done with.", 1
            )
        return None

    def _weigh(self, outcome: Outcome, result: Result) -> None:
        working = self._working
        if not working.goals:
            return
        aims = (stems(" ".join((*working.goals, *working.active_tasks, working.focus))) | self._request) - EVERYWHERE
        asked, seen = stems(outcome.call.gist) - EVERYWHERE, stems(clip(result.text, 2_000))
        on_goal = bool(aims & (asked | seen))
        if on_goal and len(self._leads) < MOST_LEADS:
            self._leads |= asked | seen
        self._on_goal.append(on_goal or bool(asked & self._leads))
        purposes = (self._asked, working.focus, *working.goals, *working.active_tasks)
        if not self._adrift:
            self._drift.add(outcome.call.gist, result, purposes, aims)
