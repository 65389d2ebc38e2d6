"""The agent's part in its standing orders: it proposes, and the operator grants."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from me.errors import Problem
from me.kernel.actions import Result
from me.kernel.faculty import Faculty
from me.kernel.tools import Tool
from me.society.orders.briefing import compose
from me.society.orders.keeper import Keeper
from me.society.orders.order import Order
from me.society.orders.wording import listing

AGENT = "the agent"
FINDINGS_SHOWN = 8


class Scheduler(Faculty):
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._tools = (Tool(self.scheduler),)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def scheduler(
        self, action: Literal["propose", "list", "withdraw"], name: str = "", order: Order | None = None
    ) -> Result:
        """Standing orders: monitor or keep watch on something with a recurring check, on a schedule (cron, interval)
        or when files change, at no cost in tokens. Propose one by name, list them with their findings, or withdraw a
        proposal. An order does nothing until the operator grants it."""
        if action == "list":
            return Result(await asyncio.to_thread(self._list), summary="listed")
        if action == "withdraw":
            await asyncio.to_thread(self._keeper.book.withdraw, name, AGENT)
            return Result(f"{name} is withdrawn.", summary="withdrawn")
        if not order:
            raise Problem("Give the order to propose.")
        await self._keeper.propose(name, order, AGENT)
        waits = (
            f"{name} waits in the operator's inbox. Tell them that it runs once they grant it, with /orders or "
            f"`me orders grant {name}`, and while the cockpit or `me daemon boot` is up. You cannot grant it."
        )
        return Result("\n".join([waits, *await self._keeper.means.cautions(order)]), summary="proposed")

    def _list(self) -> str:
        book, jobs = self._keeper.book, self._keeper.means.jobs
        found = sorted((it for it in compose(book, everything=True) if it.order), key=lambda it: -(it.when or 0))
        findings = [line for it in found[:FINDINGS_SHOWN] for line in (it.headline, *it.body(in_cockpit=False))]
        return "\n".join([listing(book.entries()), *findings, *(f"Built-in job: {name}" for name in jobs)])
