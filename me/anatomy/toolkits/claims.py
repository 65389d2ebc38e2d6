"""Claims from feeds."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.kernel.kits import Kit
from me.kernel.tools import Tool
from me.society.orders.book import Book
from me.society.orders.means import Job, OffersJobs
from me.society.orders.order import Outcome
from me.store.document import Document, Schema

if TYPE_CHECKING:
    from me.toolkits.claims.desk import Desk


class Feeds(OffersJobs):
    def __init__(self, core: Core) -> None:
        self._core = core
        # Guarded from the start, though its schema is imported only with the kit.
        self._guarded = Document(core.agent.path / "feeds.json", Schema)
        core.follow(self._guarded, operators_alone=True)

    def desk(self) -> "Desk":
        """Blocks."""
        from me.toolkits.claims.desk import Desk
        from me.toolkits.claims.ledger import Ledger

        core = self._core
        ledger = Ledger(core.agent.path, core.masker.mask)
        ledger.choices.guard = self._guarded.guard
        return Desk(ledger, core.roster, Book(core.home, core.agent, core.workspace))

    def load(self) -> Iterable[Tool]:
        from me.toolkits.claims.tools import ClaimTools

        return ClaimTools(self.desk()).tools()

    def jobs(self) -> Mapping[str, Job]:
        return {"poll_feeds": self._poll}

    async def _poll(self, arguments: Mapping[str, Any]) -> Outcome:
        return await (await asyncio.to_thread(self.desk)).poll_and_brief(self._core.emit)


def build(core: Core) -> list[Faculty]:
    if core.options.in_child:  # it has no standing orders, and does not outlast its task
        return []
    feeds = Feeds(core)
    return [feeds, Kit("oss", "claims from watched feeds", feeds.load)]
