"""`me investigate`"""

import json
import sys
from typing import TYPE_CHECKING

import click

from me.app.flags import agent_flag, agent_folder, aside, reports_problems, workspace
from me.errors import Problem
from me.options import Options
from me.text import one_line, visible

if TYPE_CHECKING:
    from me.toolkits.investigate.report import Report


@click.command()
@click.argument("question", nargs=-1)
@click.option("--show", type=click.IntRange(min=1), metavar="N", help="Print an earlier report.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of Markdown.")
@click.option("--model", metavar="NAME", help="The model to use.")
@click.option(
    "--max-cost",
    type=click.FloatRange(min=0, min_open=True),
    metavar="USD",
    help="The budget of the whole investigation.",
)
@agent_flag
@reports_problems
def investigate(
    question: tuple[str, ...],
    show: int | None,
    as_json: bool,
    model: str | None,
    max_cost: float | None,
    agent: str | None,
) -> None:
    """Have read-only children look into QUESTION, and print what they can show evidence for.

    With no QUESTION it lists the reports. The status is 1 if no child could do its part.
    """
    from me.toolkits.investigate.report import Reports

    asked = " ".join(question).strip()
    if asked and show:
        raise click.UsageError("Give a question or --show, not both.")
    if asked:
        report = _run(Options(workspace(), agent, model=model, max_cost=max_cost), asked)
    elif show:
        report = Reports(agent_folder(agent)).read(show)
    else:
        reports = Reports(agent_folder(agent))
        _list([reports.read(it) for it in reports.numbers()], as_json)
        return
    click.echo(json.dumps(report.model_dump()) if as_json else visible(report.markdown()).rstrip())
    sys.exit(1 if asked and report.failed else 0)


def _list(reports: "list[Report]", as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps([it.model_dump(exclude={"parts"}) | {"result": it.headline} for it in reports]))
        return
    rows = [f"{it.number:>3}  {it.when[:10]}  {one_line(it.question, 60)}  {it.headline}" for it in reports]
    click.echo(visible("\n".join(rows)) or 'Nothing has been investigated. Try: me investigate "why does X fail?"')


def _run(options: Options, question: str) -> "Report":
    import asyncio
    import signal

    from me.assembly import Agent
    from me.kernel.events import Event, Notice
    from me.store.agent import AgentBusy
    from me.toolkits.investigate.investigator import Investigator

    try:
        agent = Agent(options)
    except AgentBusy as busy:
        raise Problem(f"{busy} Use /investigate there, or start a new agent with --agent NAME.") from None

    def show(event: Event) -> None:
        if isinstance(event, Notice):
            aside(f"{event.layer}: {event.text}")

    async def work() -> "Report":
        agent.bus.listen(show)
        async with agent.alive():
            agent.endpoint()
            investigator = Investigator(agent.children, agent.core.roster, agent.home)
            running = asyncio.create_task(investigator.run(question, max_cost=options.max_cost, apart=True))
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, running.cancel)
            return await running

    try:
        return asyncio.run(work())
    except asyncio.CancelledError:
        aside("me: Interrupted. No report was written.")
        sys.exit(130)
