"""`me briefing`"""

import json
from typing import TYPE_CHECKING

import click

from me.app.flags import agent_flag, find_agent, json_flag, reports_problems
from me.text import visible

if TYPE_CHECKING:
    from me.society.orders.briefing import Item


@click.command()
@click.option("--all", "everything", is_flag=True, help="Also what you have read.")
@json_flag
@agent_flag
@reports_problems
def briefing(everything: bool, as_json: bool, agent: str | None) -> None:
    """Show what is new and what waits for you, the most urgent first. With --json, nothing is marked as read."""
    from me.society.orders.book import Book
    from me.society.orders.briefing import NOTHING, compose, mark_read

    book = Book(*found) if (found := find_agent(agent)) else None
    items = compose(book, everything=everything) if book else []
    click.echo(json.dumps([item_as_json(it) for it in items]) if as_json else visible(spell_items(items) or NOTHING))
    if book and not as_json:
        mark_read(book, items)


def spell_items(items: "list[Item]") -> str:
    return "\n\n".join("\n    ".join([it.headline, *it.body(in_cockpit=False)]) for it in items)


def item_as_json(item: "Item") -> dict[str, object]:
    from me.society.orders.wording import stamp

    return vars(item) | {"when": stamp(item.when)}
