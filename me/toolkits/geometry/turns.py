"""An agent's turns, read from its steps."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from me.body.drift import LONGEST_TEXT, deed
from me.kernel.actions import Call
from me.kernel.events import Heard, Replied, ToolFinished, ToolStarted
from me.kernel.records import retell
from me.store.steps import Steps
from me.text import one_line
from me.toolkits.geometry.client import MOST_STEPS

REQUESTS_KEPT = 3
"""A request such as "go on" means what those before it meant."""


@dataclass(frozen=True)
class Turn:
    step: int
    speaker: Literal["operator", "agent"]
    text: str
    aims: tuple[str, ...] = ()
    """Of an agent's turn: the goals, tasks and requests in force."""


def read_turns(steps: Steps, last: int) -> Iterator[Turn]:
    """Each message of the operator's is one. So is each step: its words, its calls and how their results begin."""
    newest = steps.last()
    first = max(newest - last, 0) + 1
    requests = deque([*islice(_requests_before(steps, first), REQUESTS_KEPT)][::-1], REQUESTS_KEPT)
    for step in range(first, newest + 1):
        parts, gist = [], ""
        for event in retell(steps, step, step):
            match event:
                case Heard(text) if text.strip():
                    requests.append(one_line(text, LONGEST_TEXT))
                    yield Turn(step, "operator", requests[-1])
                case Replied(text):
                    parts.append(text)
                case ToolStarted(call_id, name, arguments):
                    gist = Call(call_id, name, arguments).gist
                case ToolFinished(text=text, summary=summary):
                    parts.append(gist if summary == "outcome unknown" else deed(gist, text))
        if text := one_line(" ".join(parts), LONGEST_TEXT):
            yield Turn(step, "agent", text, (*_goals(steps, step), *requests))


def _requests_before(steps: Steps, first: int) -> Iterator[str]:
    """The latest first. A long run's request is older than the steps that are looked at."""
    for step in range(first - 1, max(first - MOST_STEPS, 0), -1):
        heard = [it.text for it in retell(steps, step, step) if isinstance(it, Heard) and it.text.strip()]
        yield from (one_line(it, LONGEST_TEXT) for it in reversed(heard))


def _goals(steps: Steps, step: int) -> list[str]:
    with suppress(KeyError, TypeError):
        working = steps.read(step, "state.json")["working_set"]
        return [one_line(it, LONGEST_TEXT) for it in (*working["goals"], *working["active_tasks"])]
    return []
