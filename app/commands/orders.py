"""`me orders`"""

import json
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from me.app.commands.briefing import item_as_json, spell_items
from me.app.flags import agent_flag, find_agent, json_flag, reports_problems
from me.errors import Problem
from me.text import visible

if TYPE_CHECKING:
    from me.society.orders.book import Book
    from me.society.orders.entry import Entry

WHERE = "Orders run while the cockpit or `me daemon boot` is up."


def _shared(command: Callable[..., None]) -> Callable[..., None]:
    return json_flag(agent_flag(reports_problems(command)))


def _book(agent: str | None, *, create: bool = False) -> "Book":
    from me.app.console.order_access import open_book

    return open_book(agent, create=create)


def _in_flags(fault: str) -> str:
    """A fault of an order's file, for one who gave options and no file."""
    fault = fault.partition(": ")[2].removeprefix("the file: ")
    fault = fault.replace("every, cron and watch", "--every, --cron and --watch")
    return f"Not added: {fault.replace('exactly one of check and job', '--check COMMAND')}"


def _answer(book: "Book", name: str, as_json: bool, text: str, **more: object) -> None:
    from me.society.orders.wording import record

    click.echo(json.dumps(record(book.find(name)) | more) if as_json else visible(text))


@click.group()
def orders() -> None:
    """Standing orders: checks that cost no tokens, on a schedule or when files change."""


@orders.command("list")
@_shared
def list_orders(as_json: bool, agent: str | None) -> None:
    """Show each order's state, last result and next run."""
    from me.society.orders.book import Book
    from me.society.orders.wording import listing, record

    book = Book(*found) if (found := find_agent(agent)) else None
    entries = book.entries() if book else []
    unkept = book and entries and book.statuses.value.kept_by != (book.agent.owner() or 0)
    idle = f"\nNone is running now. {WHERE}" if unkept else ""
    click.echo(json.dumps([record(it) for it in entries]) if as_json else visible(listing(entries) + idle))


@orders.command()
@click.argument("name")
@click.option("--check", metavar="COMMAND", help="What to run in the workspace.")
@click.option("--every", metavar="INTERVAL", help="Such as 90s, 15m, 2h or 1d.")
@click.option("--cron", metavar="FIELDS", help="Such as '0 9 * * mon-fri', in local time.")
@click.option("--watch", multiple=True, metavar="GLOB", help="Run when these files change. May be repeated.")
@click.option("--matches", metavar="REGEX", help="Fire on this in the output, instead of on failure.")
@click.option("--changed", is_flag=True, help="Fire when the output changes, instead of on failure.")
@click.option("--level", type=int, help="0 log, 1 inform, 2 advise (default), 3 pause, 4 notify, 5 run the procedure.")
@click.option(
    "--authority",
    type=click.Choice(["report", "investigate", "act"], case_sensitive=False),
    help="What a child may do when it fires. Default: report, which starts none.",
)
@click.option("--task", metavar="TEXT", help="What the agent is to do when it fires.")
@click.option("--procedure", metavar="COMMAND", help="What to run at level 5.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Default: 120.")
@click.option("--description", metavar="TEXT", help="What it checks, in a line.")
@click.option("--file", type=click.File("rb"), help="A whole order as JSON, instead of the options above.")
@click.option("--grant", "grants", is_flag=True, help="Grant it at once.")
@_shared
def add(name: str, file: BinaryIO | None, grants: bool, as_json: bool, agent: str | None, **given: Any) -> None:
    """Write an order, such as: me orders add tests --every 1h --check 'pytest -q' --grant"""
    from me.society.orders.book import MOST_BYTES
    from me.society.orders.entry import OPERATOR
    from me.society.orders.order import ADVISORY, Order
    from me.store.document import parse

    fields = {key: value for key, value in given.items() if value not in (None, ()) and value is not False}
    if file and fields:
        raise click.UsageError("Give --file or the order's own options, not both.")
    rule: dict[str, Any] = {key: fields.pop(key) for key in ("matches", "changed") if key in fields}
    fields["rules"] = [
        (rule or {"status": "failure"}) | {"level": fields.pop("level", 5 if "procedure" in fields else ADVISORY)}
    ]
    try:
        data = file.read(8 * MOST_BYTES) if file else json.dumps(fields).encode()
        order = parse(Order, data, Path(getattr(file, "name", name)))
    except Problem as problem:
        why = str(problem).replace("Value error, ", "")
        raise Problem(why if file else _in_flags(why)) from None
    book = _book(agent, create=True)
    entry = book.propose(name, order, OPERATOR)
    if grants:
        _grant(book, entry, yes=True, as_json=as_json)
    else:
        _answer(book, name, as_json, f"Saved {entry.path}. It does nothing until `me orders grant {name}`.")


@orders.command()
@click.argument("name")
@_shared
def show(name: str, as_json: bool, agent: str | None) -> None:
    """Show an order's terms and its last runs."""
    from me.society.orders.wording import details, stamp

    book = _book(agent)
    runs = [it | {"when": stamp(it["when"])} for it in book.history(name)[-100:]]
    _answer(book, name, as_json, details(book, book.find(name)), runs=runs)


@orders.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@_shared
def grant(name: str, yes: bool, as_json: bool, agent: str | None) -> None:
    """Give an order its authority. Any edit to it needs a new grant."""
    book = _book(agent)
    _grant(book, book.find(name), yes=yes, as_json=as_json)


def _grant(book: "Book", entry: "Entry", *, yes: bool, as_json: bool) -> None:
    from me.app.console.order_access import cautions
    from me.society.orders.wording import spell_facts, terms

    if not entry.order:
        raise Problem(entry.problem)
    facts = [*terms(entry.order), *(("caution", it) for it in cautions(book, entry.order))]
    click.echo(visible(spell_facts(entry.name, facts)), err=as_json)
    if not yes:
        click.confirm("Grant it?", abort=True, err=as_json)
    book.grant(entry)
    _answer(book, entry.name, as_json, f"Granted. {WHERE}")


@orders.command()
@click.argument("name")
@_shared
def revoke(name: str, as_json: bool, agent: str | None) -> None:
    """Take an order's grant back, and stop what it is doing."""
    (book := _book(agent)).revoke(name)
    _answer(book, name, as_json, f"{name} does nothing until it is granted again.")


@orders.command()
@click.argument("name")
@_shared
def pause(name: str, as_json: bool, agent: str | None) -> None:
    """Stop an order until it is resumed. It keeps its grant."""
    (book := _book(agent)).pause(name)
    _answer(book, name, as_json, f"{name} is paused.")


@orders.command()
@click.argument("name")
@click.option("--option", type=int, metavar="N", help="First have this option of its decision carried out.")
@_shared
def resume(name: str, option: int | None, as_json: bool, agent: str | None) -> None:
    """Let an order go on that you paused, or that waits for a decision."""
    (book := _book(agent)).resume(name, option)
    _answer(book, name, as_json, f"{name} goes on. {WHERE}")


@orders.command("run")
@click.argument("name")
@_shared
def run_once(name: str, as_json: bool, agent: str | None) -> None:
    """Run a granted order now. A failure that was known counts as new."""
    import time

    from me.app.console.order_access import run_now
    from me.society.orders.briefing import compose

    book, began = _book(agent), time.time()
    run_now(book, name)
    found = [it for it in compose(book, everything=True) if it.order == name and (it.when or 0) >= began]
    text = spell_items(found) or f"{name}: {book.status(name).summary}"
    _answer(book, name, as_json, text, findings=[item_as_json(it) for it in found])


@orders.command()
@click.argument("name")
@_shared
def remove(name: str, as_json: bool, agent: str | None) -> None:
    """Delete an order and its grant."""
    _book(agent).remove(name)
    click.echo(json.dumps({"name": name, "state": "removed"}) if as_json else visible(f"Removed {name}."))


@orders.command("undo")
@click.argument("name")
@click.option("--redo", is_flag=True, help="Take the last such undo back.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. A file in conflict stays as it is.")
@agent_flag
@reports_problems
def undo_commands(name: str, redo: bool, yes: bool, agent: str | None) -> None:
    """Take back what an order's check or procedure last changed in the workspace."""
    from me.boundary import undoing
    from me.boundary.checkpoints import open_checkpoints

    book = _book(agent)
    with closing(open_checkpoints(book.home, book.workspace, watch=False)) as checkpoints:
        if not (plan := (checkpoints.plan_redo if redo else checkpoints.plan_undo)(book.account(name))):
            raise Problem(f"There is nothing of {name}'s to {'redo' if redo else 'undo'}.")
        click.echo(visible("\n".join([*undoing.preamble(plan), *map(undoing.spell_row, plan.rows)])))
        if not yes:
            click.confirm("Go ahead?", abort=True)
        outcome = checkpoints.apply(plan)
    click.echo(visible(undoing.spell_outcome(outcome)))
    sys.exit(bool(outcome.failed))
