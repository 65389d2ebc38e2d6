"""Keeps the belief, and picks by it the role, the thresholds and a workflow."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from me.kernel.actions import Action, Call, Result
from me.kernel.chores import Chores
from me.kernel.events import Emit, Event, Heard, Notice, Streamed
from me.kernel.events.scaffold import Believed
from me.kernel.faculty import Faculty, Percept, Progress
from me.kernel.intents import Intent, NewConversation
from me.kernel.intents.scaffold import SetDomain
from me.kernel.ledger import Ledger, Outcome
from me.scaffold.bearings import Bearings
from me.scaffold.belief.inference import STRONG, is_errand, revise, weigh
from me.scaffold.entities import Entities
from me.scaffold.handbook import Handbook
from me.scaffold.handbook.definitions import Domain, Role
from me.scaffold.layers import Layers, Thresholds
from me.scaffold.phrases import Utterance
from me.scaffold.profiles import Profiles

TROUBLES_TO_SECOND, TROUBLES_TO_LEAD = 2, 3
AUTOMATIC = ("", "auto")


def enrichment(name: str, domain: Domain, slots: Mapping[str, str]) -> Percept:
    known = "".join(f" The {slot} may be {value}." for slot, value in slots.items())
    return Percept("kind of work", f"{name}. {domain.guidance}{known}")


class BeliefTracker(Faculty):
    def __init__(
        self,
        handbook: Handbook,
        bearings: Bearings,
        entities: Entities,
        profiles: Profiles,
        layers: Layers,
        ledger: Ledger,
        chores: Chores,
        emit: Emit,
    ) -> None:
        self._shown = Believed()
        self.role: Role | None = None
        self.on_request: Callable[[str, str], None] = lambda domain, workflow: None
        """Told of a new request's domain, and of the workflow that should start by itself, if one should."""
        self._handbook = handbook
        self._bearings = bearings
        self._entities = entities
        self._profiles = profiles
        self._layers = layers
        self._chores = chores
        self._emit = emit
        self._request = ""
        self._unweighed: list[str] = []
        self._faults: list[str] = []
        self._request_is_new = self._put_off = False
        self._troubled, self._troubles = "", 0
        self._reported: set[str] = set()
        ledger.listeners.append(self._note)

    async def before_step(self, progress: Progress) -> None:
        await self._catch_up()
        self._request_is_new = progress.step == progress.first_step
        self._put_off = self._request_is_new and self._can_wait()
        if self._request_is_new and not self._put_off:
            await asyncio.to_thread(self._read_handbook)

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard):
            self._unweighed.append(event.text)
        elif isinstance(event, Streamed):
            self._begin_to_catch_up()

    def perceive(self) -> Iterable[Percept]:
        # Not as they are heard: only now is it known which model will answer.
        if not self._put_off:
            self._take_in()
        now = self._shown
        domain = self._handbook.domains.valid.get(now.primary)
        if domain and domain.guidance and now.primary in self._profiles.current.enrich:
            yield enrichment(now.primary, domain, now.slots)
        else:
            yield Percept("kind of work", "")

    async def before_tool(self, call: Call, action: Action) -> Action:
        await self._catch_up()
        return action

    async def after_run(self) -> None:
        await self._catch_up()

    def obey(self, intent: Intent) -> None:
        def override(name: str) -> None:
            self._read_handbook()
            if name not in AUTOMATIC:
                self._handbook.domains.get(name)
            self._layers.file.update(lambda it: setattr(it, "domain", None if name in AUTOMATIC else name))

        if isinstance(intent, SetDomain):
            self._chores.do(lambda: override(intent.name.strip().lower()), self._settle)
        elif isinstance(intent, NewConversation):
            self._request, self._troubles, self._unweighed = "", 0, []
            self._settle()

    def reload(self) -> None:
        """The switches may have changed."""
        if not self._handbook.domains.entries and (self._layers.file.value.domain or self._bearings.state.belief.turns):
            self._chores.do(self._read_handbook, self._settle)
        else:
            self._settle()

    def _can_wait(self) -> bool:
        """The handbook is slow to load. Without a profile or own files, it adds nothing to a launch's first request."""
        return not (self._handbook.domains.entries or self._handbook.has_own_files or self._profiles.exist)

    def _begin_to_catch_up(self) -> None:
        if self._put_off:
            self._put_off = False
            self._chores.do(self._read_handbook, self._take_in)

    async def _catch_up(self) -> None:
        self._begin_to_catch_up()
        if self._unweighed:
            await self._chores.done()

    def _take_in(self) -> None:
        if not self._unweighed:
            return
        words, self._unweighed = "\n".join(self._unweighed), []
        self._profiles.refresh()
        state, profile = self._bearings.state, self._profiles.current
        domains = self._handbook.domains.valid if self._layers.on("belief") else {}
        evidence = weigh(Utterance(words), domains)
        if (belief := revise(state.belief, evidence, domains)) != state.belief:
            state.belief = belief
            self._bearings.touch()
        self._request, self._troubles = words, 0
        self._settle()
        if self._request_is_new:
            now = self._shown
            sure = evidence.scores[now.primary] >= STRONG and now.confidence >= profile.confidence
            starts = profile.workflows == "start" and sure and not is_errand(evidence, domains)
            self.on_request(now.primary, now.workflow if starts else "")

    def _read_handbook(self) -> None:
        self._handbook.refresh()
        self._faults = self._handbook.faults()

    def _note(self, outcome: Outcome, result: Result) -> None:
        """Failures that belong to another domain move the belief there, until a command succeeds."""
        before = self._troubled, self._troubles
        if outcome.failed:
            domains = self._handbook.domains.valid.items()
            if troubled := next((name for name, it in domains if self._layers.trouble in it.troubles), ""):
                self._troubled, self._troubles = troubled, self._troubles * (troubled == self._troubled) + 1
        elif outcome.call.name == "run_command":
            self._troubles = 0
        if (self._troubled, self._troubles) != before:
            self._settle()

    def _believed(self, chosen: str) -> Believed:
        belief = self._bearings.state.belief
        if chosen in self._handbook.domains.valid:
            return Believed(chosen, confidence=1.0, source="operator")
        if belief.primary not in self._handbook.domains.valid:
            return Believed()
        now = Believed(belief.primary, belief.secondary, belief.confidence, signals=belief.signals)
        if self._troubled == now.primary or self._troubles < TROUBLES_TO_SECOND:
            return now
        if self._troubles < TROUBLES_TO_LEAD:
            return replace(now, secondary=self._troubled)
        return replace(now, primary=self._troubled, secondary=now.primary, source="errors", signals=())

    def _settle(self) -> None:
        layers, domains = self._layers, self._handbook.domains.valid
        chosen = (layers.file.value.domain or "").strip().lower()
        now = self._believed(chosen) if layers.on("belief") else Believed()
        role = self._handbook.role_for(now.primary) if layers.on("organization") else None
        layers.role, self.role = role or ("", None)
        layers.thresholds = Thresholds(
            **(self.role.thresholds if self.role else {}) | self._profiles.current.thresholds
        )
        if now.primary:
            slots = {
                name: self._entities.best(kind, self._request) for name, kind in domains[now.primary].slots.items()
            }
            now = replace(
                now,
                role=layers.role,
                workflow=self._handbook.workflow_for(now.primary) if layers.on("workflows") else "",
                slots={name: value for name, value in slots.items() if value},
            )
        faults = set(self._faults)
        if domains and chosen not in (*AUTOMATIC, *domains):
            faults.add(f"{layers.file.path}: there is no domain named {chosen!r}. /domain lists them.")
        for fault in sorted(faults - self._reported):
            self._emit(Notice("body", fault, "warning"))
        self._reported = faults
        if now != self._shown:
            self._shown = now
            self._emit(now)
