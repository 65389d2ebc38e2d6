"""`me diagnose`: says why a command failed, and runs nothing."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from me.app.console.json_lines import answer_lines
from me.errors import Problem
from me.text import visible

if TYPE_CHECKING:
    from me.kernel.actions import Ran
    from me.scaffold.diagnosis.rules import Diagnosis

SHAPE = '{"command": "…", "exit_code": 1, "output": "…"}'
KEPT_BYTES = 1 << 20


@click.command()
@click.argument("command", default="")
@click.option("--exit-code", "-e", type=int, default=1, show_default=True, help="The status with which COMMAND ended.")
@click.option("--running", is_flag=True, help="COMMAND has not ended.")
@click.option("--json", "as_json", is_flag=True, help="Read one failure a line as JSON, and print one answer a line.")
def diagnose(command: str, exit_code: int, running: bool, as_json: bool) -> None:
    """Explain a failure: its class, the evidence, what to do and what not to do.

    The output is read from standard input. COMMAND is what printed it, and is not run.

    \b
      make 2>&1 | me diagnose
      me diagnose 'npm start' --exit-code 137 < start.log
      echo '{"command": "foo", "exit_code": 127, "output": ""}' | me diagnose --json

    A JSON line may also have "pipestatus", a list. Its "exit_code" is null for a command that has not ended.
    """
    from me.kernel.actions import Ran
    from me.scaffold.diagnosis import classify

    if as_json and command:
        raise click.UsageError(f"With --json, the command goes in each line of standard input: {SHAPE}")
    if as_json:
        answer_lines(lambda it: _as_data(classify.diagnose(*_failure_in(it))), SHAPE, _refusal)
    elif sys.stdin.isatty():
        raise click.UsageError("Pipe the failed command's output in, as in: make 2>&1 | me diagnose")
    else:
        head, tail = sys.stdin.buffer.read(KEPT_BYTES), b""
        while block := sys.stdin.buffer.read(KEPT_BYTES):
            tail = (tail + block)[-KEPT_BYTES:]
        output = (head + tail).decode("utf-8-sig", errors="replace")
        click.echo(_explained(classify.diagnose(Ran(command, None if running else exit_code), output)))


def _failure_in(given: dict[str, Any]) -> tuple[Ran, str]:
    from me.kernel.actions import Ran

    for name in ("command", "output"):
        if not isinstance(given.get(name), str):
            raise Problem(f'has no "{name}" string')
    if type(given.get("exit_code", "")) not in (int, type(None)):
        raise Problem('has no "exit_code" that is a whole number or null')
    statuses = [] if given.get("pipestatus") is None else given["pipestatus"]
    if not isinstance(statuses, list) or any(type(it) is not int for it in statuses):
        raise Problem('has a "pipestatus" that is not a list of whole numbers')
    return Ran(given["command"], given["exit_code"], tuple(statuses)), given["output"]


def _refusal(error: str) -> dict[str, object]:
    click.echo(error, err=True)
    return {"class": "unknown"}


def _as_data(found: Diagnosis) -> dict[str, object]:
    told = {name: getattr(found, name) for name in ("cause", "evidence", "do", "avoid")}
    return {"class": found.trouble, **told, "confident": found.sure}


def _explained(found: Diagnosis) -> str:
    rows = {"evidence": found.evidence, "do": found.do, "avoid": found.avoid}
    headline = f"{found.trouble}: {found.cause or 'that status is no failure'}"
    return visible("\n".join([headline, *(f"  {name:<9} {text}" for name, text in rows.items() if text)]))
