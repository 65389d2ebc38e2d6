"""Commands that read one JSON object a line, and answer each with one."""

import json
import sys
from collections.abc import Callable
from typing import Any

import click

from me.errors import Problem

LONGEST_LINE = 64 << 20
Answer = dict[str, object]


def answer_lines(answer: Callable[[dict[str, Any]], Answer], shape: str, refuse: Callable[[str], Answer]) -> None:
    """A Problem from `answer` ends the sentence "Line N …". The rest are still answered, and the status is then 1."""
    failed = False
    for number, raw in enumerate(iter(lambda: sys.stdin.buffer.readline(LONGEST_LINE), b""), 1):
        if len(raw) == LONGEST_LINE:
            raise click.ClickException(f"Line {number} is over {LONGEST_LINE >> 20} MB. Shorten it.")
        if not (line := raw.decode("utf-8-sig", errors="replace").strip()):
            continue
        try:
            reply = answer(_object_in(line))
        except Problem as problem:
            error = f"Line {number} {problem}. Write it as {shape}."
            reply, failed = refuse(error) | {"error": error}, True
        click.echo(json.dumps(reply))
    sys.exit(int(failed))


def _object_in(line: str) -> dict[str, Any]:
    try:
        given = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise Problem(f"is not JSON ({error})") from None
    if not isinstance(given, dict):
        raise Problem("is not a JSON object")
    return given
