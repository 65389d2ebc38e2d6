"""Reads the answer out of what a model wrote."""

import json
import re
from contextlib import suppress
from typing import Any

from me.errors import Problem
from me.text import one_line

TAG = r"(?:think|thinking|thought|reasoning)"
OPENS = re.compile(rf"<{TAG}>|\[THINK]", re.IGNORECASE)
CLOSES = re.compile(rf"</{TAG}>|\[/THINK]", re.IGNORECASE)
OBJECT_OR_TAG = re.compile(rf'\{{\s*"|{OPENS.pattern}|{CLOSES.pattern}', re.IGNORECASE)


class Unreadable(Problem):
    """The model answered, but not as it was asked to."""


def answer_in(reply: str, key: str) -> dict[str, Any]:
    """The last JSON object with this key, outside the model's thoughts. A tag inside an object is only text."""
    found: dict[str, Any] | None = None
    thinking, at = False, 0
    while mark := OBJECT_OR_TAG.search(reply, at):
        at = mark.end()
        if OPENS.match(mark[0]):
            thinking = True
        elif CLOSES.match(mark[0]):
            # Some templates open the thoughts in the prompt, so that the reply only closes them.
            found, thinking = found if thinking else None, False
        elif not thinking:
            with suppress(ValueError, RecursionError):
                value, at = json.JSONDecoder(strict=False).raw_decode(reply, mark.start())
                found = value if key in value else found
    if found is None:
        raise Unreadable(f'the reply holds no JSON with "{key}": “{one_line(CLOSES.split(reply)[-1], 80)}”')
    return found
