"""Writes the event stream into the agent's steps, off the event loop, and reads it back."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from me.kernel.events import (
    TYPE_NAMES,
    Answered,
    Asked,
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
    RunEnded,
    Sensed,
    Spoke,
    StepEnded,
    StepStarted,
    ToolFinished,
    ToolStarted,
    WorkingSetChanged,
    to_json,
)
from me.kernel.events.scaffold import Audited
from me.store.files import encode_json
from me.store.steps import Steps
from me.text import clip

TOLD_AGAIN = (Heard, Replied, ToolStarted, ToolFinished, Notice, Spoke, Audited, RunEnded)
RECORDED = (*TOLD_AGAIN, Metered, Asked, Answered)
KINDS = {TYPE_NAMES[kind]: kind for kind in RECORDED}
STATE_KEYS: dict[type[Event], str] = {
    Located: "location",
    Posture: "capabilities",
    Felt: "somatic",
    WorkingSetChanged: "working_set",
    Metered: "usage",
}
DELAY = 0.05
LONGEST_PERCEPT = 1_000


class Recorder:
    def __init__(self, steps: Steps, emit: Emit) -> None:
        self._steps = steps
        self._emit = emit
        self._step = 0
        self._received: list[str] = []
        self._produced: list[str] = []
        self._writer = ThreadPoolExecutor(1, "step-recorder")
        self._warned = False
        self._pending: list[Callable[[], None]] = []
        self._state: dict[type[Event], Event] = {}
        self._readings: tuple[Reading, ...] = ()

    def record(self, event: Event) -> None:
        step = self._step
        match event:
            case StepStarted():
                self._step, self._received, self._produced = event.step, [], []
            case Heard(words):
                self._received.append(words)
                self._write(lambda: self._steps.add_prompt(words))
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
                self._write(partial(self._finish, step, *texts, perception, list(self._state.values()), self._readings))
        if step and isinstance(event, RECORDED):
            self._write(lambda: self._steps.add_event(step, to_json(event)))

    async def close(self) -> None:
        self._hand_over()
        await asyncio.to_thread(self._writer.shutdown)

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

    def _write(self, write: Callable[[], None]) -> None:
        """A moment later, so that the writer does not compete with the request that follows a step."""
        if not self._pending:
            asyncio.get_running_loop().call_later(DELAY, self._hand_over)
        self._pending.append(write)

    def _hand_over(self) -> None:
        loop, (writes, self._pending) = asyncio.get_running_loop(), (self._pending, [])

        def attempt() -> None:
            for write in writes:
                try:
                    write()
                except OSError as error:
                    if not self._warned:
                        self._warned = True
                        loop.call_soon_threadsafe(
                            self._emit, Notice("store", f"Steps are not saved: {error}", "warning")
                        )

        if writes:
            with suppress(RuntimeError):  # closed
                self._writer.submit(attempt)


@dataclass
class _Salience:
    sensor: str
    salience: float


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def fits(kind: type, fields: object) -> bool:
    """Whether a record has that type's shape. One that was damaged or edited amiss is passed over."""
    try:
        _adapter(kind).validate_python(fields)
    except ValidationError:
        return False
    return True


def sound_events(steps: Steps, step: int) -> Iterator[dict[str, Any]]:
    return (it for it in steps.events(step) if (kind := KINDS.get(str(it.get("type")))) and fits(kind, it))


def sound_state(state: dict[str, Any]) -> dict[str, Any]:
    shapes = {key: kind for kind, key in STATE_KEYS.items()} | {"sensors": list[_Salience]}
    return {key: value for key, value in state.items() if key not in shapes or fits(shapes[key], value)}


def retell(steps: Steps, first: int, last: int) -> Iterator[Event]:
    """The events that make up the transcript of these steps."""
    for step in range(first, last + 1):
        event = None
        for fields in steps.events(step):
            if (kind := KINDS.get(str(fields.get("type")))) in TOLD_AGAIN:
                with suppress(ValidationError):
                    yield (event := _adapter(kind).validate_python(fields))
        if isinstance(event, ToolStarted):
            yield ToolFinished(event.id, "me-tui ended before this call did.", failed=True, summary="outcome unknown")
