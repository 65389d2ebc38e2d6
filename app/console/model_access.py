"""An agent's files and the operator's models for one command, without owning the agent: it works beside a cockpit."""

import asyncio
import os
from collections.abc import Awaitable
from typing import TypeVar

from me.app.console.order_access import open_book
from me.app.flags import aside
from me.boundary.secrets import Masker
from me.cortex.endpoint import choose_endpoint
from me.cortex.link import Link
from me.cortex.roster import Roster
from me.kernel.events import Event, Notice
from me.kernel.operator import Operator

T = TypeVar("T")


class ModelAccess:
    def __init__(self, name: str | None, *, create: bool) -> None:
        self.book = book = open_book(name, create=create)
        self.agent, settings = book.agent, book.home.settings
        self.masker = Masker()
        self.masker.learn(os.environ)
        self.masker.learn_env_files(book.workspace)
        self._link = Link(
            lambda: choose_endpoint(settings.checked(), self.agent.config.value.model, os.environ),
            settings,
            Operator(_show, present=False),
            _show,
        )
        self.roster = Roster(book.home, self._link)

    def run(self, work: Awaitable[T]) -> T:
        async def closing() -> T:
            try:
                return await work
            finally:
                await self.roster.close()
                await self._link.close()
                if self._link.cost >= 0.005:
                    aside(f"That cost ${self._link.cost:.2f}.")

        return asyncio.run(closing())


def _show(event: Event) -> None:
    if isinstance(event, Notice):
        aside(f"{event.layer}: {event.text}")
