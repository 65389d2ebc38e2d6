"""The standing order that polls the feeds."""

import asyncio
from collections.abc import Callable
from operator import methodcaller
from typing import TYPE_CHECKING

from me.errors import Problem
from me.kernel.events import Emit, Notice
from me.society.orders.book import Book
from me.society.orders.order import ADVISORY, Order, Outcome
from me.society.orders.schedule import checked_interval
from me.store.agent import AgentDirectory
from me.store.schemas import Finding
from me.toolkits.claims.records import Who

if TYPE_CHECKING:
    from me.toolkits.claims.ingest import Poll

NAME, JOB = "feeds", "poll_feeds"
USUAL_INTERVAL, TIMEOUT = "1h", 1_800
INFORMATIONAL = 1


def draft(every: str | None) -> Order:
    try:
        every = checked_interval(every or USUAL_INTERVAL)
    except ValueError as error:
        raise Problem(f"{every!r} will not do: {error}.") from None
    description = "Poll the watched feeds, have a model read what is new, and report what shifted."
    return Order(description=description, every=every, job=JOB, timeout=TIMEOUT)


def arrange(book: Book, by: Who, every: str | None = None) -> str:
    """Blocks. The operator's asking is their grant; the agent only proposes. An order that exists is left alone."""
    if any(it.name == NAME or (it.order and it.order.job == JOB) for it in book.entries()):
        return standing(book) + " Edit its file to change how often." * bool(every)
    entry = book.propose(NAME, draft(every), by)
    if by == "the operator":
        book.grant(entry)
    return standing(book)


def standing(book: Book) -> str:
    """Blocks."""
    entry = next((it for it in book.entries() if it.name == NAME or (it.order and it.order.job == JOB)), None)
    if not entry:
        return "No standing order polls the feeds. `me oss watch` sets one up."
    if not entry.order or entry.state != "active":
        return f"Nothing polls the feeds yet: the order {entry.name} is “{entry.state}”. See /orders or `me orders`."
    when = f"every {entry.order.every}" if entry.order.every else "on its schedule"
    return f"The order {entry.name} polls {when}, while the cockpit or `me daemon boot` runs."


async def brief(poll: "Poll", agent: AgentDirectory, mask: Callable[[str], str], emit: Emit) -> Outcome:
    """A shift is filed here, since a rule tells of a state, and would take two shifts in a row for one."""
    for shift in poll.shifts:
        level, details = ADVISORY if shift.notable else INFORMATIONAL, mask("\n".join(shift.details))
        finding = Finding(order=NAME, level=level, title=f"shifted on {shift.title}", output=details)
        await asyncio.to_thread(agent.inbox.update, methodcaller("file", finding))
        emit(Notice("feeds", f"Shift in {shift.title}. /oss shows it.", evidence=details))
    return Outcome(1 if poll.troubles else 0, poll.text)
