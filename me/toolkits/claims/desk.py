"""All that the tools, the command and the screen do with feeds."""

import asyncio
import importlib
from collections.abc import Sequence
from operator import methodcaller
from typing import TYPE_CHECKING

from me.cortex.roster import Roster
from me.kernel.events import Emit, Notice
from me.society.orders.book import Book
from me.society.orders.order import ADVISORY, Outcome
from me.store.schemas import Finding
from me.toolkits.claims import order, reports
from me.toolkits.claims.ledger import Ledger
from me.toolkits.claims.records import Feed
from me.toolkits.journal import Who
from me.toolkits.views import View

if TYPE_CHECKING:
    from me.toolkits.claims.ingest import Ingest, Poll

INFORMATIONAL = 1


class Desk:
    def __init__(self, ledger: Ledger, roster: Roster, book: Book) -> None:
        self.ledger, self._roster, self._book = ledger, roster, book

    async def watch(self, topic: str, about: str, feeds: Sequence[Feed], by: Who, every: str | None = None) -> str:
        order.draft(every)  # before anything is changed
        poll = await (await self._ingest()).watch(topic, about, feeds)
        return f"{poll.text}\n{await asyncio.to_thread(order.arrange, self._book, by, every)}" if feeds else poll.text

    async def poll(self, *, again: bool = False) -> "Poll":
        return await (await self._ingest()).poll(again=again)

    async def poll_and_brief(self, emit: Emit) -> Outcome:
        """A shift is filed here, since a rule tells of a state, and would take two shifts in a row for one."""
        poll = await self.poll()
        for shift in poll.shifts:
            level, details = ADVISORY if shift.notable else INFORMATIONAL, self.ledger.mask("\n".join(shift.details))
            finding = Finding(order=order.NAME, level=level, title=f"shifted on {shift.title}", output=details)
            await asyncio.to_thread(self._book.agent.inbox.update, methodcaller("file", finding))
            emit(Notice("feeds", f"Shift in {shift.title}. /oss shows it.", evidence=details))
        return Outcome(1 if poll.troubles else 0, poll.text)

    def page(self, name: str, topic: str) -> View:
        """Blocks."""
        view = reports.PAGES[name](self.ledger, topic)
        return order.with_standing(view, self._book) if name == "health" else view

    async def _ingest(self) -> "Ingest":
        """The parsers take time and memory, and a search for any tool loads this kit."""
        await asyncio.to_thread(importlib.import_module, "me.toolkits.claims.ingest")
        from me.toolkits.claims.ingest import Ingest

        return Ingest(self.ledger, self._roster)
