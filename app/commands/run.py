"""`me run`"""

import sys
from typing import Any

import click

from me.app.flags import launch_flags, launch_options, reports_problems


@click.command()
@click.argument("task", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print one event a line.")
@click.option("--interactive", is_flag=True, help="Open the cockpit, as me-tui does.")
@launch_flags
@reports_problems
def run(task: tuple[str, ...], as_json: bool, interactive: bool, **flags: Any) -> None:
    """Do TASK with nobody watching. The answer goes to stdout, and progress to stderr.

    Piped text is given to the agent as data, or is the task if there is no other. It must begin within 3 seconds;
    a lone - before or after TASK waits as long as it takes.

    Exit status: 0 done, 1 failed or stopped, 2 usage, 3 something was held for the operator, 130 interrupted.
    """
    patient = "-" in task[:1] + task[-1:]
    words = (task[1:] if task[0] == "-" else task[:-1]) if patient else task
    options, text = launch_options(flags), " ".join(words)
    if interactive:
        if as_json:
            raise click.UsageError("--json is for runs without the cockpit. Leave out one of the two.")
        from me.app.start import open_cockpit

        open_cockpit(options, text)
        return
    from me.app.console.piped import read_piped

    piped = read_piped(patient=patient)
    if not text.strip():
        text, piped = piped.strip(), ""
    if not (text or options.resume):
        raise click.UsageError('Give a task, as in: me run "fix the failing test"')
    from me.app.console.headless import run_headless

    sys.exit(run_headless(options, text, as_json=as_json, piped=piped))
