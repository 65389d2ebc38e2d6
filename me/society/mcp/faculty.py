"""MCP servers' tools as the agent's, and the tools with which it adds and drops servers."""

import asyncio
import shlex
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Action, Reaches, Result
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Percept, Progress, Refused
from me.kernel.kits import Supplier, within
from me.kernel.tools import Tool
from me.society.mcp.calls import Calls
from me.society.mcp.listing import UNAPPROVED, tool_name
from me.society.mcp.registry import NAME, Entry, Spec
from me.society.mcp.servers import Servers
from me.text import counted

CATALOGUE_CHARACTERS = 500
NAMES_TOLD = 1_500


class Mcp(Supplier):
    def __init__(self, servers: Servers, calls: Calls, emit: Emit) -> None:
        self.servers = servers
        self._calls, self._emit = calls, emit
        self._managing = (Tool(self.register_mcp), Tool(self.unregister_mcp))
        self._reading = (Tool(self.list_mcp_resources), Tool(self.read_mcp_resource))
        self._tools: tuple[Tool, ...] = self._managing
        self._mentioned: set[str] = set()
        servers.listeners.append(self._changed)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def perceive(self) -> Iterable[Percept]:
        entries = [it for it in self.servers.registries.entries().values() if NAME.fullmatch(it.name)]
        yield Percept(
            "mcp servers", within(CATALOGUE_CHARACTERS, [f"{it.name} ({self._glance(it)})" for it in entries])
        )

    async def before_step(self, progress: Progress) -> None:
        await self.servers.reconcile()
        self._mention(self.servers.registries.files["workspace"].problem or "")

    async def gather(self, name: str = "") -> Iterable[str]:
        servers = self.servers
        await servers.reconcile()
        entries = [
            it for it in servers.registries.entries().values() if not name or name.startswith(tool_name(it.name, ""))
        ]
        usable = [servers.usable[it.name] for it in entries if it.name in servers.usable]
        await servers.list_tools(usable)
        amiss = [f"{it.problem}\nregister_mcp with its name alone tries again." for it in usable if it.offers is None]
        if waiting := [it.name for it in entries if servers.state(it) == UNAPPROVED and NAME.fullmatch(it.name)]:
            names = within(CATALOGUE_CHARACTERS, waiting)
            amiss.append(f"MCP servers that are not approved: {names}. register_mcp with a name alone asks for it.")
        return amiss[-5:]

    async def live(self) -> None:
        try:
            await self.servers.reconcile()
            entries = self.servers.registries.entries().values()
            if count := sum(it.source == "workspace" and not self.servers.approved(it) for it in entries):
                self._emit(Notice("mcp", f"/mcp has {counted(count, 'server')} to approve, from .mcp.json."))
            await asyncio.Future()
        finally:
            await self.servers.close()

    async def register_mcp(
        self,
        name: str,
        command: Annotated[str, Field(description="The program of a local server")] = "",
        args: list[str] | None = None,
        env: Annotated[dict[str, str] | None, Field(description="${NAME} stands for the operator's variable")] = None,
        url: Annotated[str, Field(description="Of a remote server")] = "",
        headers: dict[str, str] | None = None,
    ) -> Action:
        """Add an MCP server, and so its tools. With a name alone, start or restart one that is already named.
        The operator is asked before a new one starts, so call record_decision first."""
        servers = self.servers
        if is_new := bool(command or url):
            try:
                program, *words = shlex.split(command) if command.strip() and not args else [command, *(args or ())]
            except ValueError as error:
                raise Problem(f"The command cannot be read: {error}. Give its arguments in args.") from None
            spec = Spec(command=program, args=words, env=env or {}, url=url, headers=headers or {})
            entry = Entry(name, spec, "agent", servers.registries.workspace)
            if (known := servers.registries.entries().get(name)) and known.source != "agent":
                raise Problem(f"The {known.source} has a server named {name}. Give the name alone, or choose another.")
            if masks := servers.launcher.masker.masks_in(entry.exactly):
                raise Refused(f"Not added: {', '.join(masks)} stands for a secret. Write ${{NAME}} for its variable.")
        else:
            entry = servers.registries.named(name)
        servers.launcher.check(entry)

        async def start() -> Result:
            if is_new:
                await asyncio.to_thread(servers.registries.add, entry)
            if not servers.approved(entry):
                servers.approved_once.add(entry.id)
            servers.set_aside.discard(entry.id)
            await servers.reconcile()
            server = servers.server(name)
            await server.restart()
            names = [tool_name(name, it.name) for it in server.offers or ()]
            count = counted(len(names), "tool")
            return Result(f"{name} is running, with {count}: {within(NAMES_TOLD, names)}", summary=count)

        if servers.approved(entry) and entry.id in servers.set_aside:
            title, reason = f"Take the MCP server {name} back?", "It was set aside."
            return Action(Reaches(title, entry.exactly, f"mcp.resume:{entry.id}", reason), start)
        if servers.approved(entry):
            return Action(Reaches("", entry.exactly, entry.start_rule, f"It starts {name}.", held=False), start)
        return Action(servers.start_effect(entry), start)

    async def unregister_mcp(self, name: str) -> Result:
        """Stop an MCP server and drop its tools."""
        registries = self.servers.registries
        entry = registries.named(name)
        if entry.source == "agent" and name in registries.files["agent"].value.mcpServers:
            await asyncio.to_thread(registries.remove, entry)
            result = Result(f"Removed {name}.", summary="removed")
        else:
            self.servers.set_aside.add(entry.id)
            result = Result(f"{name} is not yours, so it is only set aside until me-tui quits.", summary="set aside")
        await self.servers.reconcile()
        return result

    async def list_mcp_resources(self, server: str) -> Action:
        """List the resources of an MCP server: the documents and data that it offers, each with its URI."""
        found = self.servers.server(server)
        effect = await self._calls.effect(found.entry, "resources/list", {}, says_it_reads=True)
        return Action(effect, lambda: found.ask(lambda connection: connection.resources()))

    async def read_mcp_resource(self, server: str, uri: str) -> Action:
        """Read a resource of an MCP server by its URI."""
        found = self.servers.server(server)
        effect = await self._calls.effect(found.entry, "resources/read", {"uri": uri}, says_it_reads=True)
        return Action(effect, lambda: found.ask(lambda connection: connection.read(uri)))

    def _glance(self, entry: Entry) -> str:
        """It leaves out whether the server runs, which is nothing to the model and would cost it tokens."""
        if not (server := self.servers.usable.get(entry.name)):
            return self.servers.state(entry)
        return "find_tools lists its tools" if server.offers is None else counted(len(server.offers), "tool")

    def _changed(self) -> None:
        servers = self.servers.usable.values()
        offered = [self._calls.tool(server, offer) for server in servers for offer in server.offers or ()]
        self._tools = (*self._managing, *(self._reading if servers else ()), *offered)
        for server in servers:
            self._mention(server.problem.partition(" Its last words")[0])

    def _mention(self, problem: str) -> None:
        if problem and problem not in self._mentioned:
            self._mentioned.add(problem)
            self._emit(Notice("mcp", problem, "warning"))
