"""`me doctor`"""

import json
import shutil
import sys
import textwrap
from dataclasses import asdict

import click

from me.app.flags import agent_flag, json_flag, reports_problems
from me.text import visible

MARKS = {"ok": ("✓ ok", "green"), "warning": ("! warning", "yellow"), "failed": ("✗ failed", "red")}
INDENT = " " * 20


@click.command()
@json_flag
@agent_flag
@reports_problems
def doctor(as_json: bool, agent: str | None) -> None:
    """Check the model, shell, sandbox, index and GPU, and say how to mend each. Exit status 1 if one failed."""
    from me.app.console.checks import run_checks

    findings = []
    width = max(shutil.get_terminal_size().columns, 2 * len(INDENT))
    for finding in run_checks(agent):
        findings.append(finding)
        if not as_json:
            mark, colour = MARKS[finding.status]
            paragraphs = [finding.detail, *([f"→ {finding.remedy}"] if finding.remedy else [])]
            lines = [
                line
                for it in paragraphs
                for line in textwrap.wrap(
                    visible(it), width - len(INDENT), break_long_words=False, break_on_hyphens=False
                )
            ]
            click.echo(f"{finding.name:9}{click.style(f'{mark:11}', fg=colour)}" + f"\n{INDENT}".join(lines))
    if as_json:
        click.echo(json.dumps([asdict(finding) for finding in findings]))
    sys.exit(1 if any(finding.status == "failed" for finding in findings) else 0)
