"""Writes the event stream into the agent's steps, off the event loop."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from me.kernel.events import (
    Emit,
    Event,
    Felt,
    Heard,
    Located,
    Metered,
    Notice,
    Perceived,
    Posture,
    Reading,
    Replied,
    Sensed,
    StepEnded,
    StepStarted,
    ToolFinished,
    ToolStarted,
    WorkingSetChanged,
    to_json,
)
from me.kernel.faculty import Faculty, Progress
from me.kernel.records import RECORDED, STATE_KEYS
from me.store.files import encode_json
from me.store.steps import Steps
from me.text import clip

DELAY = 0.05
"""Seconds for which the events of a step that goes on are gathered."""
LONGEST_PERCEPT = 1_000


class Recorder(Faculty):
    """A step begins only when the last is on disk, so that a kill loses none that has finished."""

    def __init__(self, steps: Steps, emit: Emit) -> None:
        self._steps = steps
        self._emit = emit
        self._step = 0
        self._received: list[str] = []
        self._produced: list[str] = []
        self._writer = ThreadPoolExecutor(1, "step-recorder")
        self._warned = False
        self._unwritten: list[Event] = []
        self._finished: Future[None] | None = None
        self._state: dict[type[Event], Event] = {}
        self._readings: tuple[Reading, ...] = ()

    def record(self, event: Event) -> None:
        match event:
            case StepStarted():
                self._flush()
                self._step, self._received, self._produced = event.step, [], []
            case Heard(words):
                self._received.append(words)
            case Perceived(text):
                self._received.append(text)
            case Replied(text) | ToolFinished(text=text) if text:
                self._produced.append(text)
            case ToolStarted(name=name, arguments=arguments):
                self._produced.append(f"→ {name} {encode_json(arguments).decode()}")
            case Sensed(readings):
                self._readings = readings
            case Posture() | Located() | Felt() | WorkingSetChanged() | Metered():
                self._state[type(event)] = event
            case StepEnded(perception=perception):
                self._end_step(perception)
        if self._step and isinstance(event, RECORDED):
            if not self._unwritten:
                asyncio.get_running_loop().call_later(DELAY, self._flush)
            self._unwritten.append(event)

    async def before_step(self, progress: Progress) -> None:
        await self._saved()

    async def after_run(self) -> None:
        await self._saved()

    async def close(self) -> None:
        self._flush()
        await asyncio.to_thread(self._writer.shutdown)

    async def _saved(self) -> None:
        if self._finished and not self._finished.done():
            await asyncio.shield(asyncio.wrap_future(self._finished))

    def _end_step(self, perception: Mapping[str, str]) -> None:
        state: dict[str, object] = {"step": self._step, "ended_at": datetime.now(UTC).isoformat()}
        state |= {STATE_KEYS[kind]: vars(event) for kind, event in self._state.items()}
        state["sensors"] = [{key: value for key, value in vars(it).items() if key != "text"} for it in self._readings]
        state["perception"] = {name: clip(text, LONGEST_PERCEPT) for name, text in perception.items()}
        texts = "\n\n".join(self._received), "\n\n".join(self._produced)
        self._flush()
        self._finished = self._write(partial(self._steps.finish, self._step, *texts, state))
        readings = {f"sensors/{it.sensor}.txt": it.text for it in self._readings}
        self._write(partial(self._steps.save, self._step, readings))

    def _flush(self) -> None:
        step, events, self._unwritten = self._step, self._unwritten, []
        if events:
            self._write(lambda: self._steps.add_event(step, *map(to_json, events)))
        for words in (it.text for it in events if isinstance(it, Heard)):
            self._write(partial(self._steps.add_prompt, words))

    def _write(self, write: Callable[[], None]) -> Future[None] | None:
        loop = asyncio.get_running_loop()

        def attempt() -> None:
            try:
                write()
            except OSError as error:
                if not self._warned:
                    self._warned = True
                    loop.call_soon_threadsafe(self._emit, Notice("store", f"Steps are not saved: {error}", "warning"))

        with suppress(RuntimeError):  # closed
            return self._writer.submit(attempt)
        return None
