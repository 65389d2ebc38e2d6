"""The body's signals, its mode and its reflexes: kept in `embodiment.json`, and moved by the ledger."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal

from me.body import feeling
from me.kernel.actions import Result
from me.kernel.chores import Chores
from me.kernel.events import Emit, Event, Felt, Notice, Posture
from me.kernel.faculty import Advice, Faculty, Percept, Progress
from me.kernel.intents import Intent, ReleaseReflex, Say
from me.kernel.ledger import Ledger, Outcome
from me.limbs.panes import Panes
from me.store.body_schemas import Embodiment
from me.store.document import Document

SIGNALS = ("stress", "fatigue", "confidence", "frustration", "curiosity", "momentum")
NEWSWORTHY = {"stress": 0.15, "fatigue": 0.4, "confidence": 0.4, "frustration": 0.4}
"""How far a signal must move to be told again. The others swing in any healthy run."""
COUNTS = ("consecutive_errors", "context_switches", "permission_denials")
SWITCH_STEPS = 12
REFUSALS_TO_QUARANTINE = 3
STUCK_AT = 3
TIRED_AT = 0.6
EFFECTS = {
    "require_preview": "a change is shown to you first, and runs only when you send it again after a decision",
    "read_only": "you can only read",
    "confirm_travel": "a move needs travel, with an intent",
    "quarantine": "all but reads are held for the operator",
}


class Somatic(Faculty):
    def __init__(
        self,
        file: Document[Embodiment],
        ledger: Ledger,
        panes: Panes,
        refusals_in_a_row: Callable[[], int],
        chores: Chores,
        emit: Emit,
    ) -> None:
        self.body = file.value.model_copy(deep=True)
        self.trusts_file: Callable[[], bool] = lambda: True
        """False while the agent's own command may be what changed the file."""
        self.supervised: Callable[[], bool] = lambda: False
        """Whether a supervisor speaks of being stuck, so that the body need not."""
        self._file = file
        self._ledger = ledger
        self._panes = panes
        self._refusals_in_a_row = refusals_in_a_row
        self._chores = chores
        self._emit = emit
        self._on_disk = [file.value]
        """What the file held when last read, and what we have written since."""
        self._switches: deque[int] = deque()
        self._step = 0
        self._planning = self._hard_won = False
        self._refusals_seen = 0
        self._told: dict[str, float] = {}
        self._shown: Felt | None = None
        ledger.listeners.append(self._absorb)

    @property
    def mode(self) -> Literal["plan", "act", "interact", "quarantine"]:
        if self.body.somatic_mode != "act":
            return self.body.somatic_mode
        pane = self._panes.get(self._panes.active)
        return "plan" if self._planning else "interact" if pane and pane.open_job and pane.open_job.waits else "act"

    @property
    def reflexes(self) -> dict[str, str]:
        names = [str(name) for name, active in self.body.reflex_flags.items() if active]
        names += [self.body.somatic_mode] * (self.body.somatic_mode != "act")
        return {name: self.body.reasons.get(name, "it was set by hand") for name in names}

    def switched(self) -> None:
        self._switches.append(self._step)
        self.body.context_switches = len(self._switches)
        self._settle()

    def quarantine(self, why: str) -> None:
        if self.body.somatic_mode == "act":
            self.body.somatic_mode, self.body.reasons["quarantine"] = "quarantine", why
            self._emit(Notice("body", f"Quarantine, since {why}: {EFFECTS['quarantine']}.", "attention"))
            self._settle(save=True)

    async def before_step(self, progress: Progress) -> None:
        self._step = progress.step
        self.reload()
        now = time.time()
        feeling.rest(self.body, now - (self.body.felt_at or now), idle=progress.step == progress.first_step)
        self.body.felt_at = now
        while self._switches and self._switches[0] <= progress.step - SWITCH_STEPS:
            self._switches.popleft()
        self.body.context_switches = len(self._switches)
        self._settle()

    async def after_run(self) -> None:
        self._settle(save=True)

    def perceive(self) -> Iterable[Percept]:
        now = {name: getattr(self.body, name) for name in SIGNALS}
        moved = [name for name, by in NEWSWORTHY.items() if abs(now[name] - self._told.get(name, 0)) >= by]
        self._told = self._told or now
        self._told |= {name: now[name] for name in moved}
        whole, update = (", ".join(f"{name} {self._told[name]:.2f}" for name in names) for names in (SIGNALS, moved))
        yield Percept("body", whole, update=update)
        yield Percept("mode", self.mode)
        lines = (f"{name}: {EFFECTS.get(name, EFFECTS['read_only'])}" for name in self.reflexes)
        yield Percept("reflexes", "\n".join(lines))

    def forget(self) -> None:
        self._told = {}

    def advise(self) -> Advice | None:
        if self._ledger.stuck >= STUCK_AT and not self.supervised():
            text = f"The same failure came {STUCK_AT} times with nothing changed. Find its cause, or take another way."
            return Advice("body", text, urgency=5)
        if self._hard_won:
            return Advice(
                "body", "That was hard won. If it taught you something, keep it with store_memory.", urgency=3
            )
        if self.body.fatigue >= TIRED_AT and self.body.momentum < 0.05 and self.body.stress > 0.1:
            return Advice(
                "body", "This has gone on long without progress. Take stock in your working set, or report.", 2
            )
        return None

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, Say) and "quarantine" in self.body.reasons:
            self._release("quarantine")
        elif isinstance(intent, ReleaseReflex):
            for name in [it for it in self.reflexes if intent.name in (it, "")]:
                self._release(name)

    def follow(self, event: Event) -> None:
        if isinstance(event, Posture):
            self._planning = event.mode == "plan"
            self._show()

    def reload(self) -> None:
        """Take up what was edited in the file, and leave the rest as the body has it."""
        saved = self._file.value
        if saved in self._on_disk or not self.trusts_file():
            return
        before, self._on_disk = self._on_disk[-1], [saved]
        released = [name for name, on in before.reflex_flags.items() if on and not saved.reflex_flags.get(name)]
        for name in Embodiment.model_fields:
            if getattr(saved, name) != getattr(before, name):
                setattr(self.body, name, getattr(saved.model_copy(deep=True), name))
        for name in released + ["quarantine"] * (before.somatic_mode != "act" == saved.somatic_mode):
            self._release(name)
        self._settle()

    def _release(self, name: str) -> None:
        """What raised it comes down with it, or it would rise again at once."""
        body = self.body
        if name in ("quarantine", "plan"):
            body.somatic_mode, self._refusals_seen = "act", self._refusals_in_a_row()
        elif name == "confirm_travel":
            self._switches.clear()
            body.context_switches = 0
        elif name == "read_only":
            body.stress = min(body.stress, feeling.READ_ONLY_UNTIL - 0.1)
        else:
            body.stress, body.frustration, body.confidence = min(body.stress, 0.1), 0, max(body.confidence, 0.5)
        body.reflex_flags = {flag: on for flag, on in body.reflex_flags.items() if flag != name}
        body.reasons.pop(name, None)
        self._emit(Notice("body", f"You released {name}."))
        self._settle(save=True)

    def _absorb(self, outcome: Outcome, result: Result) -> None:
        self.reload()
        lately = list(self._ledger.outcomes)[-30:-1]
        same = [it for it in lately if it.call.gist == outcome.call.gist]
        mended = bool(same) and same[-1].failed and not outcome.failed
        self._hard_won = mended and sum(it.failed and it.repeats for it in same) >= STUCK_AT - 1
        feeling.absorb(self.body, outcome, stuck=self._ledger.stuck, mended=mended, novel=not same)
        refusals = self._refusals_in_a_row()
        self._refusals_seen = min(self._refusals_seen, refusals)
        if refusals - self._refusals_seen >= REFUSALS_TO_QUARANTINE:
            self.quarantine(f"the operator refused {REFUSALS_TO_QUARANTINE} actions in a row")
        self._settle(save=outcome.failed or bool(self.reflexes))

    def _settle(self, *, save: bool = False) -> None:
        body, causes = self.body, feeling.causes(self.body)
        for name, why in causes.items():
            if not body.reflex_flags.get(name):
                body.reflex_flags[name], body.reasons[name], save = True, why, True
                self._emit(Notice("reflex", f"{name} is on, as {why}.", "warning"))
            elif name in body.reasons:
                body.reasons[name] = why
        for name in [it for it in body.reflex_flags if it in body.reasons and it not in causes]:
            del body.reflex_flags[name], body.reasons[name]
            save = True
            self._emit(Notice("reflex", f"{name} has relaxed."))
        if save:
            self._chores.do(partial(self._save, body.model_copy(deep=True)), self.reload)
        self._show()

    def _save(self, mine: Embodiment) -> None:
        def overwrite(saved: Embodiment) -> None:
            if saved in self._on_disk:  # else an edit is waiting to be taken up, and stands
                for name in Embodiment.model_fields:
                    value = getattr(mine, name)
                    setattr(saved, name, round(value, 3) if isinstance(value, float) else value)
                self._on_disk = [self._on_disk[-1], saved.model_copy(deep=True)]

        self._file.update(overwrite)

    def _show(self) -> None:
        signals = {name: round(getattr(self.body, name), 2) for name in SIGNALS}
        felt = Felt(self.mode, signals, {name: getattr(self.body, name) for name in COUNTS}, self.reflexes, self._step)
        if felt != self._shown:
            self._shown = felt
            self._emit(felt)
