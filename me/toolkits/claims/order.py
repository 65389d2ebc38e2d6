"""The standing order that polls the feeds."""

from dataclasses import replace

from me.errors import Problem
from me.society.orders.book import Book
from me.society.orders.entry import Entry
from me.society.orders.order import Order
from me.society.orders.schedule import checked_interval
from me.toolkits.journal import Who
from me.toolkits.views import View

NAME, JOB = "feeds", "poll_feeds"
USUAL_INTERVAL, TIMEOUT = "1h", 1_800


def draft(every: str | None) -> Order:
    try:
        every = checked_interval(every or USUAL_INTERVAL)
    except ValueError as error:
        raise Problem(f"{every!r} will not do: {error}.") from None
    description = "Poll the watched feeds, have a model read what is new, and report what shifted."
    return Order(description=description, every=every, job=JOB, timeout=TIMEOUT)


def arrange(book: Book, by: Who, every: str | None = None) -> str:
    """Blocks. The operator's asking is their grant; the agent only proposes. An order that exists is left alone."""
    if _entry(book):
        return standing(book) + " Edit its file to change how often." * bool(every)
    entry = book.propose(NAME, draft(every), by)
    if by == "the operator":
        book.grant(entry)
    return standing(book)


def standing(book: Book) -> str:
    """Blocks."""
    if not (entry := _entry(book)):
        return "No standing order polls the feeds. `me oss watch` sets one up."
    if not entry.order or entry.state != "active":
        return f"Nothing polls the feeds yet: the order {entry.name} is “{entry.state}”. See /orders or `me orders`."
    when = f"every {entry.order.every}" if entry.order.every else "on its schedule"
    return f"The order {entry.name} polls {when}, while the cockpit or `me daemon boot` runs."


def with_standing(health: View, book: Book) -> View:
    """Blocks."""
    return replace(health, body=f"{health.body}\n{standing(book)}") if health.rows else health


def _entry(book: Book) -> Entry | None:
    return next((it for it in book.entries() if it.name == NAME or (it.order and it.order.job == JOB)), None)
