"""`me forecast`: the panel's probabilities, and how good they have been."""

from typing import TYPE_CHECKING

import click

from me.app.commands.oss import show
from me.app.flags import agent_flag, agent_folder, json_flag, reports_problems
from me.text import visible

if TYPE_CHECKING:
    from me.app.console.model_access import ModelAccess
    from me.toolkits.forecasts.archive import Archive
    from me.toolkits.forecasts.panel import Panel


@click.group()
def forecast() -> None:
    """Ask a panel of personas how likely something is, and score it when the outcome is known."""


def _archive(agent: str | None) -> "Archive":
    from me.toolkits.forecasts.archive import Archive

    return Archive(agent_folder(agent))


def _open(agent: str | None, *, create: bool = False) -> "tuple[Panel, ModelAccess]":
    from me.app.console.model_access import ModelAccess
    from me.toolkits.forecasts.panel import Panel

    access = ModelAccess(agent, create=create)
    return Panel(access.agent.path, access.roster.ask, access.masker.mask), access


@forecast.command()
@click.argument("question", default="")
@click.option("--about", default="", metavar="NAME", help="The theory, or the hypothesis's id, that a yes supports.")
@click.option("--context", default="", metavar="TEXT", help="Facts for the panel, which sees nothing else.")
@click.option("--model", default="", metavar="NAME", help="One from your list. Default: the main model.")
@json_flag
@agent_flag
@reports_problems
def ask(question: str, about: str, context: str, model: str, as_json: bool, agent: str | None) -> None:
    """Forecast a yes-or-no QUESTION, or with --about alone, each open prediction of a theory or hypothesis."""
    from me.toolkits.forecasts import reports

    if not (question or about):
        raise click.UsageError('Give a question or --about, as in: me forecast ask "Will it ship by June?"')
    panel, access = _open(agent, create=True)
    show(reports.in_full(access.run(panel.forecast(question, about, context, model))), as_json)


@forecast.command("list")
@click.option("--open", "only_open", is_flag=True, help="Only those that are not resolved.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the latest N.")
@json_flag
@agent_flag
@reports_problems
def list_forecasts(only_open: bool, limit: int | None, as_json: bool, agent: str | None) -> None:
    """List the forecasts, the latest first."""
    from me.toolkits.forecasts import reports

    show(reports.listing(_archive(agent), only_open=only_open, limit=limit), as_json)


@forecast.command("show")
@click.argument("id")
@json_flag
@agent_flag
@reports_problems
def show_forecast(id: str, as_json: bool, agent: str | None) -> None:
    """Show what each persona said."""
    from me.toolkits.forecasts import reports

    show(reports.in_full([_archive(agent).find(id)]), as_json)


@forecast.command()
@click.argument("id")
@click.argument("outcome", type=click.Choice(["yes", "no", "open"], case_sensitive=False))
@click.option("--evidence", default="", metavar="TEXT", help="How you know.")
@agent_flag
@reports_problems
def resolve(id: str, outcome: str, evidence: str, agent: str | None) -> None:
    """Record whether it happened. Resolve it again to correct that."""
    from me.toolkits.forecasts import reports
    from me.toolkits.forecasts.panel import OUTCOMES

    click.echo(visible(reports.resolved(*_open(agent)[0].resolve(id, OUTCOMES[outcome], evidence, "the operator"))))


@forecast.command()
@json_flag
@agent_flag
@reports_problems
def calibration(as_json: bool, agent: str | None) -> None:
    """Show the Brier scores, the weights and the calibration plot."""
    from me.toolkits.forecasts import reports

    show(reports.calibration(_archive(agent)), as_json)
