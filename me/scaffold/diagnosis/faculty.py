"""Diagnoses every call, and speaks only of a trap or of a failure that has come back."""

import time
from collections.abc import Callable
from dataclasses import replace

from me.kernel.actions import Call, Result
from me.kernel.events import Answered, Event, Heard, Notice, ToolStarted
from me.kernel.faculty import Advice, Faculty
from me.kernel.ledger import Ledger
from me.limbs.reports import NO_NEWS
from me.scaffold.diagnosis.rules import HARMLESS, Diagnosis, Trouble, of_class
from me.scaffold.layers import Layers
from me.text import ago

URGENCY = 5
SILENT_SECONDS = 300.0
"""A compiler can be silent for minutes, so only this much waiting for nothing counts as a hang."""


class Comprehension(Faculty):
    def __init__(self, layers: Layers, ledger: Ledger, mask: Callable[[str], str]) -> None:
        self.latest = HARMLESS
        self._layers = layers
        self._ledger = ledger
        self._mask = mask
        self._began = self._silence = 0.0
        self._traps_told: set[str] = set()

    @property
    def is_sure(self) -> bool:
        return self._layers.on("diagnosis") and self.latest.sure

    async def after_tool(self, call: Call, result: Result) -> Result:
        is_on, is_silent = self._layers.on("diagnosis"), result.text.endswith(NO_NEWS)
        self._silence = self._silence + time.monotonic() - self._began if is_silent else 0.0
        self.latest = self._read(call, result) if is_on or self._layers.on("fallback") else HARMLESS
        self._layers.trouble, self._layers.avoid = (self.latest.trouble, self.latest.avoid) if is_on else ("none", "")
        return result

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard):
            self.latest, self._silence = HARMLESS, 0.0
        elif isinstance(event, ToolStarted | Answered):  # the wait for an approval is not the command's
            self._began = time.monotonic()
        elif isinstance(event, Notice) and event.layer == "diagnosis":
            self._traps_told.add(self.latest.cause)

    def forget(self) -> None:
        self._traps_told.clear()

    def advise(self) -> Advice | None:
        found, stuck = self.latest, self._ledger.stuck
        is_new_trap = found.after == 1 and found.cause not in self._traps_told
        if not self.is_sure or not (is_new_trap or 1 < found.after == stuck):
            return None
        lead = "Likely cause" if is_new_trap else "The same failure again"
        return Advice("diagnosis", f"{lead}: {found.cause}. {found.do} {found.avoid}", URGENCY, found.evidence)

    def _read(self, call: Call, result: Result) -> Diagnosis:
        ran = result.ran
        if not (result.failed or result.refused or (ran and ran.status is None)):
            return HARMLESS
        from me.scaffold.diagnosis.classify import diagnose, explain, lines_of  # not loaded while all goes well

        if result.refused:
            return of_class("sandbox_denied", "the boundary refused it", after=0)
        if ran and ran.status is None:
            if result.failed:
                trouble: Trouble = "interactive_prompt" if ran.waits else "terminal_session_hung"
                return of_class(
                    trouble, "the pane is still taken by an earlier command", evidence=self._mask(ran.command)
                )
            if self._silence >= SILENT_SECONDS:
                evidence = f"no output for {ago(self._silence)}"
                return of_class("terminal_session_hung", "it has long been silent", evidence=evidence, after=1)
            # The result itself says how to answer, and a conversation with a program is no trouble.
            if ran.waits and call.name == "run_command":
                return replace(diagnose(ran, self._mask(result.text)), after=0)
        if not result.failed:
            return HARMLESS
        text = self._mask(result.text)
        found = diagnose(ran, text) if ran else explain(lines_of(text))
        # The advice is written for commands. A tool's own error says best what to do about it.
        return found if ran else replace(found, sure=False)
