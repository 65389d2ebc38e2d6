"""`me oss`: claims from feeds."""

import json
import sys
from typing import TYPE_CHECKING

import click

from me.app.flags import agent_flag, agent_folder, aside, find_agent, json_flag, reports_problems
from me.text import visible

if TYPE_CHECKING:
    from me.app.console.model_access import ModelAccess
    from me.toolkits.claims.desk import Desk
    from me.toolkits.claims.ledger import Ledger
    from me.toolkits.views import View


@click.group()
def oss() -> None:
    """Watch changelogs, advisories and news feeds, and see what their claims do."""


def _open(agent: str | None, *, create: bool = False) -> "tuple[Desk, ModelAccess]":
    from me.app.console.model_access import ModelAccess
    from me.toolkits.claims.desk import Desk
    from me.toolkits.claims.ledger import Ledger

    access = ModelAccess(agent, create=create)
    return Desk(Ledger(access.agent.path, access.masker.mask), access.roster, access.book), access


def show(view: "View", as_json: bool) -> None:
    click.echo(json.dumps(view.rows) if as_json else visible(view.text))
    if as_json and view.problem:
        aside(f"me: {view.problem}")


def _listed(agent: str | None) -> "Ledger":
    """For a listing, which needs no model, and takes in no text to mask."""
    from me.toolkits.claims.ledger import Ledger

    return Ledger(agent_folder(agent), mask=str)


@oss.command()
@click.argument("topic")
@click.argument("urls", nargs=-1)
@click.option("--about", default="", help="Which claims matter. The model is told.")
@click.option(
    "--trust", type=click.FloatRange(0, 1), metavar="SHARE", help="How far these feeds are believed. Default: 0.7."
)
@click.option("--every", metavar="INTERVAL", help="How often the standing order polls. Default: 1h.")
@agent_flag
@reports_problems
def watch(
    topic: str, urls: tuple[str, ...], about: str, trust: float | None, every: str | None, agent: str | None
) -> None:
    """Add a topic or feeds, read their recent items, and have a standing order poll them."""
    from me.toolkits.claims.ledger import feeds_at

    feeds, (desk, access) = feeds_at(urls, trust), _open(agent, create=True)
    click.echo(visible(access.run(desk.watch(topic, about, feeds, "the operator", every))))


@oss.command()
@click.argument("topic")
@click.argument("url", default="")
@agent_flag
@reports_problems
def unwatch(topic: str, url: str, agent: str | None) -> None:
    """Remove a topic, or one of its feeds. Its claims are kept."""
    click.echo(visible(_open(agent)[0].ledger.unwatch(topic, url)))


@oss.command()
@click.option("--again", is_flag=True, help="Also try failing feeds that are resting, and items that were set aside.")
@agent_flag
@reports_problems
def poll(again: bool, agent: str | None) -> None:
    """Poll the feeds now, and print what shifted. The status is 1 if a feed or an item is in trouble."""
    desk, access = _open(agent)
    done = access.run(desk.poll(again=again))
    click.echo(visible(done.text))
    sys.exit(1 if done.troubles else 0)


@oss.command()
@json_flag
@agent_flag
@reports_problems
def topics(as_json: bool, agent: str | None) -> None:
    """List the topics, each with two weeks of its reports."""
    from me.toolkits.claims import reports

    show(reports.topics(_listed(agent)), as_json)


@oss.command()
@click.argument("topic", default="")
@click.option("--words", default="", help="Only claims with all these words, or this id.")
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, help="For each topic.")
@json_flag
@agent_flag
@reports_problems
def claims(topic: str, words: str, limit: int, as_json: bool, agent: str | None) -> None:
    """List the claims with their sources, the latest first."""
    from me.toolkits.claims import reports

    show(reports.claims(_listed(agent), topic, words, limit), as_json)


def _add_page(name: str, summary: str) -> None:
    @oss.command(name, help=summary)
    @click.argument("topic", default="")
    @json_flag
    @agent_flag
    @reports_problems
    def page(topic: str, as_json: bool, agent: str | None) -> None:
        from me.toolkits.claims import reports

        view = reports.PAGES[name](_listed(agent), topic)
        if name == "health" and (found := find_agent(agent)):
            from me.society.orders.book import Book
            from me.toolkits.claims import order

            view = order.with_standing(view, Book(*found))
        show(view, as_json)


_add_page("drift", "Compare this week's claims with last week's.")
_add_page("dynamics", "Show the reports a day, and the claims that spread fastest.")
_add_page("hypotheses", "Show the rival explanations, with their predictions and evidence.")
_add_page("health", "Show each feed's state, the unread items and the day's budget.")


@oss.command()
@click.argument("topic")
@click.argument("hypothesis")
@click.option("--predicts", multiple=True, metavar="TEXT", help="What will be seen if it is true.")
@click.option("--for", "supported_by", multiple=True, metavar="CLAIM", help="The id of a claim that supports it.")
@click.option("--against", multiple=True, metavar="CLAIM", help="The id of a claim that contradicts it.")
@agent_flag
@reports_problems
def suppose(
    topic: str,
    hypothesis: str,
    predicts: tuple[str, ...],
    supported_by: tuple[str, ...],
    against: tuple[str, ...],
    agent: str | None,
) -> None:
    """Add a hypothesis, or add to the one whose id is given."""
    from me.toolkits.claims import hypotheses

    desk = _open(agent)[0]
    hypotheses.keep(desk.ledger, topic, hypothesis, predicts, supported_by, against)
    show(desk.page("hypotheses", topic), as_json=False)


@oss.command()
@click.argument("hypothesis")
@agent_flag
@reports_problems
def drop(hypothesis: str, agent: str | None) -> None:
    """Delete a hypothesis by its id."""
    from me.toolkits.claims import hypotheses

    hypotheses.drop(_open(agent)[0].ledger, hypothesis)
    click.echo(f"{hypothesis} is dropped.")


@oss.command()
@click.argument("topic")
@click.argument("claim")
@click.option("--source", required=True, help="Where it was said: a URL, a path or a name.")
@click.option("--quote", default="", help="The source's own words.")
@click.option("--same-as", default="", metavar="CLAIM", help="The id of a claim that states the same fact.")
@agent_flag
@reports_problems
def submit(topic: str, claim: str, source: str, quote: str, same_as: str, agent: str | None) -> None:
    """Add a claim from outside the feeds."""
    click.echo(_open(agent)[0].ledger.submit(topic, claim, source, quote, same_as, "the operator"))


@oss.command()
@agent_flag
@reports_problems
def pause(agent: str | None) -> None:
    """Stop fetching and reading. The agent must ask you before it resumes."""
    click.echo(_open(agent)[0].ledger.pause("the operator"))


@oss.command()
@agent_flag
@reports_problems
def resume(agent: str | None) -> None:
    """Lift a pause."""
    _open(agent)[0].ledger.resume()
    click.echo("The next poll fetches and reads again. `me oss poll` does it now.")
