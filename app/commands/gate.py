"""`me gate`: says what the boundary makes of a command, and runs nothing."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from me.app.console.json_lines import answer_lines
from me.app.flags import reports_problems
from me.errors import Problem

if TYPE_CHECKING:
    from me.boundary.judge.verdict import Verdict


@click.command()
@click.argument("command", required=False)
@click.option("--json", "as_json", is_flag=True, help='Print JSON. With no COMMAND, read {"command": …} lines.')
@click.option(
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where the command would run. It need not exist.  [default: the current directory]",
)
@click.option("--typed-into", metavar="PROGRAM", help="Judge COMMAND as a line typed into this, such as psql.")
@click.option("--file", "access", type=click.Choice(["read", "write"]), help="Judge COMMAND as a file tool's path.")
@reports_problems
def gate(
    command: str | None, as_json: bool, workspace: Path, typed_into: str | None, access: Literal["read", "write"] | None
) -> None:
    """Explain whether COMMAND would run unasked, and why. Nothing is run."""
    from me.boundary.judge.judge import Judge
    from me.boundary.places import local_place
    from me.store.home import Home

    if command is None and not as_json:
        raise click.UsageError("Give a command in quotes, or --json to read commands from standard input.")
    home, workspace = Home(), workspace.resolve()
    lasting = home.permissions(workspace).checked()
    place = local_place(workspace, workspace, dict(os.environ), home.path, lasting.grants)
    judge = Judge([home.path / "programs"])

    def verdict_on(text: str) -> Verdict:
        if access:
            return judge.file(text, access, place)
        return judge.typed(text + "\n", typed_into.split(), place) if typed_into else judge.command(text, place)

    if command is None:
        answer_lines(lambda it: _as_data(verdict_on(_command_in(it))), '{"command": "…"}', _refusal)
    else:
        verdict = verdict_on(command)
        click.echo(json.dumps(_as_data(verdict)) if as_json else _explained(verdict, lasting.rules))


def _command_in(request: dict[str, Any]) -> str:
    if not isinstance(command := request.get("command"), str):
        raise Problem('has no "command" string')
    return command


def _refusal(error: str) -> dict[str, object]:
    """It has a tier too, so that a reader who looks at nothing else holds the line."""
    return {"tier": "block", "reason": error}


def _as_data(verdict: Verdict) -> dict[str, object]:
    return {
        "tier": str(verdict.tier),
        "reason": verdict.reason,
        "findings": [{**vars(finding), "tier": str(finding.tier)} for finding in verdict.findings],
        **_lists(verdict),
        "incomplete": verdict.incomplete,
    }


def _lists(verdict: Verdict) -> dict[str, list[str]]:
    return {
        "writes": [str(path) for path in verdict.writes],
        "deletes": [str(path) for path in verdict.deletes],
        "secret_reads": [str(path) for path in verdict.secret_reads],
        "needs": sorted(verdict.needs),
        "unknown": list(verdict.unknown),
    }


def _explained(verdict: Verdict, allowed: list[str]) -> str:
    from me.boundary.judge.text import shown

    lines = [f"{verdict.tier}: {verdict.reason}"]
    for finding in verdict.findings:
        lines += [
            "",
            f"  {finding.tier!s:<10}  {finding.command}",
            f"{'':14}{finding.reason}",
            f"{'':14}rule {finding.rule}"
            + ("" if finding.can_last else " (can only be allowed once)")
            + " (always allowed here)" * (finding.rule in allowed),
        ]
    details = [
        f"{name.replace('_', ' '):<12}  {shown(item, 4096)}"
        for name, items in _lists(verdict).items()
        for item in items
    ]
    return "\n".join(lines + ["", *details] * bool(details))
