"""Writes the event stream into the agent's steps, off the event loop, and reads it back."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

from me.kernel.events import (
    TYPE_NAMES,
    Answered,
    Asked,
    Emit,
    Event,
    Heard,
    Metered,
    Notice,
    Perceived,
    Replied,
    RunEnded,
    StepEnded,
    StepStarted,
    ToolFinished,
    ToolStarted,
    to_json,
)
from me.store.files import encode_json
from me.store.steps import Steps

TOLD_AGAIN = (Heard, Replied, ToolStarted, ToolFinished, Notice, RunEnded)
RECORDED = (*TOLD_AGAIN, Metered, Asked, Answered)


class Recorder:
    def __init__(self, steps: Steps, emit: Emit) -> None:
        self._steps = steps
        self._emit = emit
        self._step = 0
        self._received: list[str] = []
        self._produced: list[str] = []
        self._writer = ThreadPoolExecutor(1, "step-recorder")
        self._warned = False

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
            case StepEnded(perception=perception):
                state = {"step": step, "ended_at": datetime.now(UTC).isoformat(), "perception": perception}
                received, produced = "\n\n".join(self._received), "\n\n".join(self._produced)
                self._write(lambda: self._steps.finish(step, received, produced, state))
        if step and isinstance(event, RECORDED):
            self._write(lambda: self._steps.add_event(step, to_json(event)))

    def close(self) -> None:
        """Blocks until all is written."""
        self._writer.shutdown()

    def _write(self, write: Callable[[], None]) -> None:
        loop = asyncio.get_running_loop()

        def attempt() -> None:
            try:
                write()
            except OSError as error:
                if not self._warned:
                    self._warned = True
                    loop.call_soon_threadsafe(self._emit, Notice("store", f"Steps are not saved: {error}", "warning"))

        self._writer.submit(attempt)


def retell(steps: Steps, first: int, last: int) -> Iterator[Event]:
    """The events that make up the transcript of these steps."""
    kinds = {TYPE_NAMES[kind]: kind for kind in TOLD_AGAIN}
    for step in range(first, last + 1):
        for fields in steps.events(step):
            with suppress(KeyError, TypeError):
                yield kinds[fields.pop("type")](**fields)
