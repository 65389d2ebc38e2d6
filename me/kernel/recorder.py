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
        self._written: Future[None] | None = None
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
                texts = "\n\n".join(self._received), "\n\n".join(self._produced)
                self._flush(
                    partial(self._finish, self._step, *texts, perception, [*self._state.values()], self._readings)
                )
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
        if self._written and not self._written.done():
            await asyncio.shield(asyncio.wrap_future(self._written))

    def _finish(
        self,
        step: int,
        received: str,
        produced: str,
        perception: Mapping[str, str],
        body: list[Event],
        readings: tuple[Reading, ...],
    ) -> None:
        state: dict[str, object] = {"step": step, "ended_at": datetime.now(UTC).isoformat()}
        state |= {STATE_KEYS[type(event)]: vars(event) for event in body}
        state["sensors"] = [{key: value for key, value in vars(it).items() if key != "text"} for it in readings]
        state["perception"] = {name: clip(text, LONGEST_PERCEPT) for name, text in perception.items()}
        self._steps.save_readings(step, {it.sensor: it.text for it in readings})
        self._steps.finish(step, received, produced, state)

    def _flush(self, finish: Callable[[], None] | None = None) -> None:
        loop, step, (events, self._unwritten) = asyncio.get_running_loop(), self._step, (self._unwritten, [])

        def write() -> None:
            try:
                if events:
                    self._steps.add_event(step, *map(to_json, events))
                for words in (it.text for it in events if isinstance(it, Heard)):
                    self._steps.add_prompt(words)
                if finish:
                    finish()
            except OSError as error:
                if not self._warned:
                    self._warned = True
                    loop.call_soon_threadsafe(self._emit, Notice("store", f"Steps are not saved: {error}", "warning"))

        if events or finish:
            with suppress(RuntimeError):  # closed
                self._written = self._writer.submit(write)
