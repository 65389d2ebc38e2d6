"""Follows the focus, and gives each daemon its relevance to it."""

import asyncio
from collections.abc import Callable, Mapping

from me.errors import Problem
from me.memory.client import Index
from me.unconscious.catalogue import CRITICAL
from me.unconscious.daemon import Daemon
from me.unconscious.folder import SHIPPED
from me.unconscious.relevance import Profile, relevance

PATIENCE = 5.0
"""Seconds that a run waits for a new focus to be embedded."""


class Routing:
    def __init__(
        self, daemons: Mapping[str, Daemon], index: Index, routed: Callable[[], None], warn: Callable[[str], None]
    ) -> None:
        self._daemons, self._index, self._routed, self._warn = daemons, index, routed, warn
        self._terms: tuple[str, dict[str, Profile]] = ("", {})
        self._task: asyncio.Task[None] | None = None
        self._broken = False
        self._shipped = {it.stem for it in SHIPPED.iterdir()}

    def profiles(self) -> dict[str, Profile]:
        return {
            name: Profile.of(name, it.definition.pipeline, it.record.recent_outputs)
            for name, it in self._daemons.items()
        }

    def follow(self, focus: str, *, by_a_daemon: bool) -> None:
        """Only those that are up compete: a stopped one must not dim the others."""
        up = {name for name, it in self._daemons.items() if it.up} if focus else set()
        if by_a_daemon and up <= self._shipped:
            up = set()  # these are about any work, so it is not worth the embedder's memory
        terms = (focus, {name: it for name, it in self.profiles().items() if name in up}) if up else ("", {})
        if terms != self._terms and not (self._broken and focus == self._terms[0]):
            self._terms = terms
            self.cancel()
            self._task = asyncio.create_task(self._route(*terms))

    async def settled(self) -> None:
        if self._task and not self._task.done():
            await asyncio.wait([self._task], timeout=PATIENCE)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def _route(self, focus: str, profiles: dict[str, Profile]) -> None:
        shares, self._broken = {}, False
        try:
            if focus:
                shares = await relevance(
                    self._index, focus, {name: it for name, it in profiles.items() if name != CRITICAL}
                ) | {CRITICAL: 1.0}
        except (Problem, OSError) as problem:
            self._broken = True
            self._warn(f"The focus does not route the daemons' budgets: {problem}")
        for name, daemon in self._daemons.items():
            daemon.record.relevance = shares.get(name)
        self._routed()
