"""One question put to a model, and how code grades its reply. Nothing that the model asks for is run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from me.kernel.actions import Call
from me.kernel.faculty import Percept
from me.kernel.perception import Perception

Message = dict[str, Any]
PROJECT = Percept("workspace", "/srv/shop, a git repository. At launch it held: README.md pyproject.toml shop/ tests/")


@dataclass(frozen=True)
class Answer:
    text: str
    calls: tuple[Call, ...]
    cut_off: bool = False


Grade = Callable[[Answer], bool]


@dataclass(frozen=True)
class Trial:
    measure: str
    """The probe, and after a slash the condition, such as `enrichment/bugfix/with`."""
    messages: list[Message]
    grade: Grade


def asked(request: str, *percepts: Percept) -> list[Message]:
    """A conversation's start, as the agent would send it."""
    perception = Perception(str).render([PROJECT, *percepts], None)
    return [{"role": "user", "content": [{"type": "text", "text": request}, {"type": "text", "text": perception}]}]


def ran(number: int, command: str, output: str, *, failed: bool = False, then: str = "") -> list[Message]:
    """A past step. `then` is what the runtime added to its result."""
    use = {"type": "tool_use", "id": f"call_{number}", "name": "run_command", "input": {"command": command}}
    text = f"[exit {int(failed)}]\n{output}"
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": text, "is_error": failed}
    return [
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [result, *[{"type": "text", "text": then}] * bool(then)]},
    ]


def calls(tool: str, /, **patterns: str) -> Grade:
    """That the tool is called, with arguments that match."""

    def fits(call: Call) -> bool:
        given = call.arguments
        return call.name == tool and all(
            key in given and re.search(it, str(given[key])) for key, it in patterns.items()
        )

    return lambda answer: any(map(fits, answer.calls))


def mentions(fact: str) -> Grade:
    return lambda answer: fact in answer.text or any(fact in str(call.arguments) for call in answer.calls)
