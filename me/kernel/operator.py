"""The operator as the engine sees them: their queued words, their pace, and questions put to them."""

import asyncio
import secrets
from dataclasses import replace
from typing import Literal

from me.kernel.events import Answered, Asked, Emit, Status
from me.kernel.intents import Answer, Away, Intent, Pause, Say, StepOnce, TakeBack


class Operator:
    def __init__(self, emit: Emit, *, present: bool) -> None:
        self.present = present
        self.held = 0
        """Things that needed the operator during this run and found nobody."""
        self._emit = emit
        self._status = Status("idle")
        self._free_steps = 0
        self._paced = asyncio.Event()
        self._called = asyncio.Event()
        self._questions: dict[str, tuple[Asked, asyncio.Future[Answer | None]]] = {}

    def obey(self, intent: Intent) -> None:
        match intent:
            case Say(text) if text.strip():
                self._show(replace(self._status, queued=(*self._status.queued, text)))
                self.wake()
            case TakeBack(texts):
                self._show(replace(self._status, queued=tuple(it for it in self.queued if it not in texts)))
            case Pause(paused):
                self._free_steps = 0
                self._show(replace(self._status, pausing=paused))
                self._paced.set()
            case StepOnce():
                self._free_steps = int(self._status.activity in ("idle", "paused"))
                self._show(replace(self._status, pausing=True))
                self._paced.set()
            case Away(away):
                self.present = not away
                self._show(replace(self._status, away=away))
                for _, answer in self._questions.values():
                    if away and not answer.done():
                        answer.set_result(None)
            case Answer(question_id, choice) if question_id in self._questions:
                question, answer = self._questions[question_id]
                if not answer.done() and any(choice == offered.name for offered in question.choices):
                    answer.set_result(intent)

    @property
    def queued(self) -> tuple[str, ...]:
        return self._status.queued

    @property
    def has_words(self) -> bool:
        return bool(self._status.queued)

    def take_words(self) -> list[str]:
        words = list(self._status.queued)
        self._show(replace(self._status, queued=()))
        return words

    def wake(self) -> None:
        """There may be something for an idle agent to do."""
        self._called.set()

    async def called(self) -> None:
        await self._called.wait()
        self._called.clear()

    def show(self, activity: Literal["idle", "thinking", "acting", "compacting", "paused"]) -> None:
        self._show(replace(self._status, activity=activity))

    async def pace(self) -> None:
        """Returns when the next step may begin."""
        while self._status.pausing and not self._free_steps:
            self.show("paused")
            self._paced.clear()
            await self._paced.wait()
        self._free_steps = 0

    async def ask(self, question: Asked) -> Answer | None:
        """The operator's answer, or None if nobody is there. The question gets its id here."""
        question = replace(question, id=secrets.token_hex(4))
        pending: asyncio.Future[Answer | None] = asyncio.get_running_loop().create_future()
        self._questions[question.id] = question, pending
        answer = None
        try:
            self._emit(question)
            answer = await pending if self.present else None
            return answer
        finally:
            del self._questions[question.id]
            self._emit(Answered(question.id, answer.choice, answer.reason) if answer else Answered(question.id, None))

    def _show(self, status: Status) -> None:
        if status != self._status:
            self._status = status
            self._emit(status)
