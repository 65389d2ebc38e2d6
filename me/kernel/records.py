"""Which events a step's record keeps, and how they are read back. What is damaged is passed over."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from me.kernel.events import (
    TYPE_NAMES,
    Answered,
    Asked,
    Event,
    Felt,
    Heard,
    Located,
    Metered,
    Notice,
    Posture,
    Replied,
    RunEnded,
    Spoke,
    ToolFinished,
    ToolStarted,
    WorkingSetChanged,
)
from me.kernel.events.scaffold import Audited
from me.store.shapes import adapter, fits
from me.store.steps import Steps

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


@dataclass
class _Salience:
    sensor: str
    salience: float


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
                    yield (event := adapter(kind).validate_python(fields))
        if isinstance(event, ToolStarted):
            yield ToolFinished(event.id, "me-tui ended before this call did.", failed=True, summary="outcome unknown")
