"""What `me memory` and `me library` share. It is imported only when one of them runs."""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from me.app.flags import agent_folder, agent_or_new, aside, find_agent, workspace
from me.memory.client import Index
from me.memory.layout import Layout
from me.store.home import Home

T = TypeVar("T")
SEARCH_WAITS_SECONDS = 30.0


class Access:
    """An agent's memory, without owning the agent, so that it works beside a cockpit."""

    def __init__(self, name: str | None, *, create: bool = False) -> None:
        home, self.workspace = Home(), workspace()
        found = agent_or_new(name) if create else find_agent(name)
        if found and not name:
            self.workspace = found.workspace
        self._mentioned = False
        self.exists = found is not None
        path = found.agent.path if found else agent_folder(name)
        self.layout, self.index = Layout(path), Index(home.path, path)

    def run(self, work: Awaitable[T]) -> T:
        async def closing() -> T:
            try:
                return await work
            finally:
                self.index.close()

        return asyncio.run(closing())

    def censor(self) -> Callable[[str], str]:
        from me.boundary.secrets import Masker

        masker = Masker()
        masker.learn(os.environ)
        masker.learn_env_files(self.workspace)
        return masker.mask

    async def embed(self, *parts: str, at_most: float = float("inf")) -> None:
        """Wait until all is embedded, with progress. If that cannot be, say why: keyword search still serves."""
        began = shown = time.monotonic()
        live = sys.stderr.isatty()
        while (state := await self.index.ask("progress", parts=parts, patience=0.5))["caveat"]:
            if state["failed"] or time.monotonic() - began > at_most:
                break
            if live or time.monotonic() - shown > 5:
                shown = time.monotonic()
                click.echo(f"{state['caveat'].partition(': ')[2]}" + ("\x1b[K\r" if live else "\n"), nl=False, err=True)
        click.echo("\x1b[K" * live, nl=False, err=True)
        self.mention(state["caveat"])

    @property
    def patience(self) -> float:
        """For a helper that has to start again midway, unless search is known to be by keyword anyway."""
        return 0 if self._mentioned else SEARCH_WAITS_SECONDS

    def mention(self, caveat: str) -> None:
        """The first one only, however many queries follow."""
        if caveat and not self._mentioned:
            self._mentioned = True
            aside(caveat)
