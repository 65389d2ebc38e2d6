"""Who the agent has shown itself to be. It is counted from its decisions and actions, and never declared."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from me.body import traits
from me.body.traits import spell_decision
from me.kernel.actions import Result
from me.kernel.chores import Chores
from me.kernel.events import CharacterChanged, Emit, Event, Replied
from me.kernel.faculty import Advice, Faculty, Percept, Progress
from me.kernel.ledger import Ledger, Outcome
from me.kernel.tools import Tool
from me.store.agent import AgentDirectory
from me.store.body_schemas import Character, Tally
from me.store.files import last_lines, read_lines
from me.text import one_line, stems

DECISIONS_SHOWN = 5
STEPS_BETWEEN_SAVES = 25
CALLS_REMEMBERED = 300
Change = Callable[[Character], None]


class CharacterKeeper(Faculty):
    def __init__(self, agent: AgentDirectory, ledger: Ledger, chores: Chores, emit: Emit) -> None:
        self._agent = agent
        self._chores = chores
        self._emit = emit
        self._decisions = deque(map(spell_decision, last_lines(agent.decisions, DECISIONS_SHOWN)), DECISIONS_SHOWN)
        self._unsaved: list[Change] = []
        self._step = 0
        self._situation: str | None = None
        self._last: Outcome | None = None
        self._unchecked = self._changed = self._answered = False
        self._seen_calls: deque[str] = deque(maxlen=CALLS_REMEMBERED)
        self._shown: CharacterChanged | None = None
        self._tools = (Tool(self.what_do_i_do_when),)
        ledger.listeners.append(self._observe)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def what_do_i_do_when(self, situation: str) -> Result:
        """Ask your own history how you act in a situation, such as "a test fails", and what you decided then."""
        self._save()
        await self._chores.done()
        character, wanted = self._agent.character.value, stems(situation)
        fit = {key: len(wanted & stems(words)) / len(stems(words)) ** 0.5 for key, words in traits.SITUATIONS.items()}
        best = max(fit, key=fit.__getitem__)
        lines = [
            f"When {traits.SITUATIONS[best]}, I {name}: {tally.count} of {tally.of} ({'; '.join(tally.evidence[-2:])})"
            for name, tally in (traits.habit(character, best) if fit[best] else [])
        ]
        decisions = await asyncio.to_thread(lambda: list(read_lines(self._agent.decisions)))
        alike = [
            it
            for it in decisions
            if wanted & stems(" ".join(str(it.get(key, "")) for key in ("context", "choice", "rationale")))
        ]
        lines += [f"I decided, at {spell_decision(it)}" for it in alike[-DECISIONS_SHOWN:]]
        return Result("\n".join(lines) or "Your history holds nothing like that yet.", summary=f"{len(lines)} found")

    def decided(self, decision: dict[str, Any]) -> None:
        named, case = traits.values_of(decision), f"step {self._step}: {one_line(str(decision.get('choice')), 60)}"

        def change(character: Character) -> None:
            decisions = max((tally.of for tally in character.values.values()), default=0) + 1
            for name in named:
                traits.count(character.values.setdefault(name, Tally()), True, case)
            for tally in character.values.values():
                tally.of = decisions

        self._decisions.append(spell_decision(decision))
        self._unsaved.append(change)
        self._save()

    async def before_step(self, progress: Progress) -> None:
        self._step, self._answered = progress.step, False
        if progress.step == progress.first_step:
            self._situation, self._last, self._unchecked, self._changed = "starting", None, False, False
            self._seen_calls.clear()
        elif progress.step % STEPS_BETWEEN_SAVES == 0:
            self._save()

    def follow(self, event: Event) -> None:
        if isinstance(event, Replied):
            self._answered = bool(event.text)

    async def after_run(self) -> None:
        if self._answered:
            case = f"step {self._step}"
            self._habit("answer the operator", case)
            if self._changed:
                self._prefer("thoroughness", not self._unchecked, f"{case}: ran something after the last change")
            if self._last and self._last.failed and not self._last.refused:
                self._prefer("persistence", False, f"{case}: went on after a failure")
        self._save()

    def perceive(self) -> Iterable[Percept]:
        character = self._agent.character.value
        yield Percept(
            "character", "; ".join(traits.headlines(character) + character.tensions[:1]) or "not yet formed", update=""
        )

    def advise(self) -> Advice | None:
        record = self._agent.character.value.revealed_preferences.get("thoroughness", Tally())
        if self._unchecked and record.of >= traits.ENOUGH_CASES and traits.share(record) < 0.5:
            text = f"You tested your last change in only {record.count} of {record.of} requests. Do so this time."
            return Advice("character", text, urgency=1)
        return None

    def reload(self) -> None:
        state = CharacterChanged(tuple(traits.headlines(self._agent.character.value)), tuple(self._decisions))
        if state != self._shown:
            self._shown = state
            self._emit(state)

    def _observe(self, outcome: Outcome, result: Result) -> None:
        call, last = outcome.call, self._last
        case, did = f"step {self._step}: {one_line(call.gist, 60)}", traits.response(outcome, last)
        self._habit(did, case)
        if last and last.failed and not last.refused:
            self._prefer("persistence", True, case)
        if call.name == "run_command":
            self._prefer("risk_tolerance", outcome.refused or bool(call.arguments.get("decision")), case)
        self._prefer("exploration_tendency", did == "read before acting" and call.gist not in self._seen_calls, case)
        self._seen_calls.append(call.gist)
        edited = outcome.changed_files and call.name != "run_command"
        self._changed |= edited
        self._unchecked = edited or (self._unchecked and call.name not in ("run_command", "send_input"))
        self._situation = traits.situation_after(outcome, waits=result.summary == "waiting for input")
        self._last, self._answered = outcome, False

    def _habit(self, did: str, case: str) -> None:
        if situation := self._situation:
            self._unsaved.append(
                lambda it: traits.count(it.habits.setdefault(situation, {}).setdefault(did, Tally()), True, case)
            )

    def _prefer(self, name: str, so: bool, case: str) -> None:
        self._unsaved.append(lambda it: traits.count(it.revealed_preferences.setdefault(name, Tally()), so, case))

    def _save(self) -> None:
        def apply(character: Character) -> None:
            for change in changes:
                change(character)
            traits.conclude(character)

        changes, self._unsaved = self._unsaved, []
        if changes:
            self._chores.do(lambda: self._agent.character.update(apply), self.reload)
