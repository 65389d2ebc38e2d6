"""How the command line reaches an agent's standing orders."""

import time
from collections.abc import Callable
from contextlib import closing

from me.app.flags import agent_or_new, require_agent
from me.errors import Problem
from me.options import Options
from me.society.orders.book import Book
from me.society.orders.order import Order

FOLLOW_SECONDS = 5


def open_book(name: str | None, *, create: bool = False) -> Book:
    return Book(*(agent_or_new(name) if create else require_agent(name)))


def cautions(book: Book, order: Order) -> list[str]:
    from me.boundary.checkpoints import open_checkpoints
    from me.boundary.secrets import Masker
    from me.society.orders.commands import Commands

    with closing(open_checkpoints(book.home, book.workspace, watch=False)) as checkpoints:
        return Commands(book, lambda: book.agent.config.value.permission_mode, checkpoints, Masker()).cautions(order)


def run_now(book: Book, name: str) -> None:
    """In the process that keeps the orders, if there is one."""
    book.require_granted(name)
    if not (owner := book.agent.owner()):
        from me.app.console.booting import run_order_alone

        run_order_alone(Options(book.workspace, agent=book.agent.name), name)
        return

    def wait(condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition() and book.agent.owner() == owner and time.monotonic() < deadline:
            book.require_granted(name)
            time.sleep(0.05)
        return condition()

    if not wait(lambda: book.statuses.value.kept_by == owner, FOLLOW_SECONDS):
        raise Problem(f"Process {owner} has the agent and does not run its orders. Try again when it has ended.")
    request = book.ask_to_run(name)
    if not wait(lambda: book.status(name).answered >= request, float("inf")):
        raise Problem(f"Process {owner} let go of the agent first. {name} runs with the next cockpit or boot.")
