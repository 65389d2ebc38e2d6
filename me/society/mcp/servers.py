"""Every named server, and which of them may run."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from me.errors import Problem
from me.kernel.actions import Reaches
from me.society.mcp.launch import Launcher
from me.society.mcp.listing import SET_ASIDE, UNAPPROVED, Row, row_of
from me.society.mcp.registry import Entry, Registries
from me.society.mcp.server import Server


class Servers:
    def __init__(self, registries: Registries, launcher: Launcher, parents: "Servers | None" = None) -> None:
        self.registries, self.launcher = registries, launcher
        self.approved_once: set[str] = parents.approved_once if parents else set()
        self.set_aside: set[str] = parents.set_aside if parents else set()
        """Both hold ids, for a whole family, until me-tui quits."""
        self.usable: dict[str, Server] = {}
        self.listeners: list[Callable[[], None]] = []
        self._turn = asyncio.Lock()

    def server(self, name: str) -> Server:
        entry = self.registries.named(name)
        if name not in self.usable:
            raise Problem(f"The server {name} is {self.state(entry)}. register_mcp with its name alone starts it.")
        return self.usable[name]

    def approved(self, entry: Entry) -> bool:
        return entry.id in self.approved_once or entry.is_allowed_by(self.launcher.confinement.permissions.value.rules)

    def start_effect(self, entry: Entry) -> Reaches:
        """What the operator is asked, wherever they approve."""
        self.launcher.check(entry)
        who = "The project's .mcp.json" if entry.source == "workspace" else "The agent"
        where = "in the sandbox" if self.launcher.confinement.sandboxed else "with no sandbox"
        how = "is sent what the agent passes it" if entry.spec.url else f"runs {where}"
        given = f" It is given your {', '.join(entry.variables)}." if entry.variables else ""
        reason = f"{who} names this server, which {how}.{given}"
        return Reaches(f"Start the MCP server {entry.name}?", entry.exactly, entry.start_rule, reason)

    def approve_for_good(self, entry: Entry) -> None:
        """Blocks."""
        self.launcher.confinement.permissions.update(lambda it: it.rules.extend({entry.start_rule} - set(it.rules)))

    def state(self, entry: Entry) -> str:
        if server := self.usable.get(entry.name):
            return server.state
        return SET_ASIDE if entry.id in self.set_aside else UNAPPROVED

    def rows(self) -> list[Row]:
        def row(entry: Entry) -> Row:
            offers, problem = (it.offers, it.problem) if (it := self.usable.get(entry.name)) else (None, "")
            return row_of(entry, self.state(entry), offers, self.launcher.masker, problem)

        return list(map(row, self.registries.entries().values()))

    async def reconcile(self) -> None:
        """With the files and the approvals. It starts nothing, and stops what is no longer named or allowed."""
        async with self._turn:
            entries = self.registries.entries().values()
            wanted = {it.name: it for it in entries if it.id not in self.set_aside and self.approved(it)}
            if wanted == {name: server.entry for name, server in self.usable.items()}:
                return
            kept = {name: it for name, it in self.usable.items() if wanted.get(name) == it.entry}
            new = {name: Server(it, self.launcher, self.tell) for name, it in wanted.items() if name not in kept}
            await asyncio.gather(*(it.stop() for name, it in self.usable.items() if name not in kept))
            await asyncio.to_thread(lambda: list(map(Server.recall, new.values())))
            self.usable = kept | new
            self.tell()

    async def list_tools(self, servers: list[Server]) -> None:
        """Starts those that have never been listed. One that has failed waits to be called for by name."""

        async def listed(server: Server) -> None:
            with suppress(Problem):
                await (server.connected() if server.offers is None and not server.problem else server.settled())

        await asyncio.gather(*map(listed, servers))

    async def close(self) -> None:
        await asyncio.gather(*(server.stop() for server in self.usable.values()))

    def tell(self) -> None:
        for listener in self.listeners:
            listener()
