"""The step loop: perceive, think, judge, act, record. It knows no faculty by name."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from me.errors import Problem, describe
from me.kernel.actions import Action, Call, Result
from me.kernel.arbiter import Arbiter
from me.kernel.events import (
    Emit,
    Ending,
    Heard,
    Notice,
    Perceived,
    RunEnded,
    StepEnded,
    StepStarted,
    ToolFinished,
    ToolStarted,
)
from me.kernel.events.scaffold import HeldBack
from me.kernel.faculty import Faculty, Progress, Refused, Stop, overriding
from me.kernel.ledger import Ledger
from me.kernel.mind import Mind, Overflow, Reply
from me.kernel.operator import Operator
from me.kernel.perception import Perception
from me.kernel.toolbox import Toolbox

INTERRUPTED = "The operator interrupted you."


class Kernel:
    def __init__(
        self,
        mind: Mind,
        faculties: Sequence[Faculty],
        toolbox: Toolbox,
        ledger: Ledger,
        operator: Operator,
        emit: Emit,
        last_step: int,
    ) -> None:
        self._mind = mind
        self._faculties = faculties
        self._censors = overriding(Faculty.censor, faculties)
        self._toolbox = toolbox
        self._ledger = ledger
        self._operator = operator
        self._emit = emit
        self._step = last_step
        self._first_step = last_step + 1
        self._perception = Perception(self.censor)
        self._arbiter = Arbiter()

    async def run(self) -> RunEnded:
        """Take steps until the model has answered. Cancelling the task is the operator's interrupt."""
        if self._operator.has_words:  # else news has woken the agent, and the same request goes on
            self._first_step = self._step + 1
        self._operator.held = 0
        try:
            try:
                while not (reply := await self._take_step()).final or self._operator.has_words:
                    pass
            finally:
                for faculty in self._faculties:
                    await faculty.after_run()
        except asyncio.CancelledError:
            self._mind.abandon(INTERRUPTED)
            return self._end("interrupted", "Interrupted.")
        except Stop as stop:
            return self._end("stopped", str(stop))
        except Exception as error:
            self._mind.abandon("The run failed before you could go on.")
            return self._end("failed", describe(error))
        return self._end("done", reply.text, "".join(faculty.caveat() for faculty in self._faculties))

    def censor(self, text: str) -> str:
        for faculty in self._censors:
            text = faculty.censor(text)
        return text

    def forget(self) -> None:
        """The mind has begun a new conversation, which needs a whole perception."""
        self._perception.forget()
        for faculty in self._faculties:
            faculty.forget()

    async def _take_step(self) -> Reply:
        await self._operator.pace()
        for faculty in self._faculties:
            await faculty.before_step(Progress(self._step + 1, self._first_step))
        self._step += 1
        self._emit(StepStarted(self._step))
        try:
            self._operator.show("thinking")
            await self._listen()
            reply = await self._think()
            for call in reply.calls:
                self._operator.show("acting")
                await self._use_tool(await self._repair(call))
            for faculty in self._faculties if reply.final else ():
                if not await faculty.review(reply.text):
                    self._emit(HeldBack())
                    return replace(reply, final=False)
            return reply
        finally:
            self._emit(StepEnded(self._step, dict(self._perception.standing)))

    async def _listen(self) -> None:
        if words := self._operator.take_words():
            self._ledger.start_afresh()
            for text in words:
                self._emit(Heard(text))
            await self._mind.hear(words, self._step, new_request=self._step == self._first_step)

    async def _think(self) -> Reply:
        for cut in filter(None, [faculty.cut() for faculty in self._faculties]):
            await self._mind.excise(cut)
            self.forget()
        if await self._mind.crowded():
            await self._compact()
        try:
            return await self._mind.think(self._perceive())
        except Overflow:
            await self._compact()
        try:
            return await self._mind.think(self._perceive())
        except Overflow:
            raise Problem(
                "The request does not fit the model's context even in a new conversation. "
                "Shorten it, or give the model a larger context."
            ) from None

    async def _compact(self) -> None:
        self._operator.show("compacting")
        await self._mind.compact()
        self.forget()
        self._operator.show("thinking")

    def _perceive(self) -> str:
        percepts = [percept for faculty in self._faculties for percept in faculty.perceive()]
        advice = self._arbiter.choose(faculty.advise() for faculty in self._faculties)
        if advice:
            self._emit(Notice(advice.layer, advice.text, evidence=self.censor(advice.evidence)))
        if text := self._perception.render(percepts, advice):
            self._emit(Perceived(text))
        return text

    async def _repair(self, call: Call) -> Call:
        for faculty in self._faculties:
            call = await faculty.repair(call)
        # Unwrapping would drop what stands beside the arguments, of which use_tool itself complains.
        return self._toolbox.unwrap(call) if call.arguments.keys() <= {"name", "arguments"} else call

    async def _use_tool(self, call: Call) -> None:
        self._emit(ToolStarted(call.id, call.name, call.arguments, self._step))
        began = time.monotonic()
        result = Result(INTERRUPTED, failed=True, summary="interrupted")
        try:
            raw = await self._attempt(call)
            for faculty in self._faculties:
                raw = await faculty.after_tool(call, raw)
            result = replace(raw, text=self.censor(raw.text), diff=self.censor(raw.diff))
            self._ledger.record(call, result)
            self._mind.report(call, result)
        finally:
            seconds = round(time.monotonic() - began, 3)
            self._emit(
                ToolFinished(
                    call.id, result.text, result.failed, result.summary, result.diff, result.changed_files, seconds
                )
            )

    async def _attempt(self, call: Call) -> Result:
        """The only way to a tool's effect: every faculty has its say first."""
        try:
            action = await self._toolbox.plan(call.name, dict(call.arguments))
            if not isinstance(action, Action):
                return action
            for faculty in self._faculties:
                action = await faculty.before_tool(call, action)
            await self._mind.begin(call)
            return await action.perform()
        except Refused as refusal:
            return Result(str(refusal), failed=True, summary="refused", refused=True)
        except Exception as error:
            return Result(describe(error), failed=True, summary="failed")

    def _end(self, ending: Ending, text: str, unfounded: str = "") -> RunEnded:
        ended = RunEnded(ending, text, self._operator.held, unfounded)
        self._emit(ended)
        self._operator.show("idle")
        return ended
