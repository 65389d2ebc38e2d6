"""What a server's start, and a call of its tools, are to the boundary."""

import asyncio
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from me.boundary.clearance import Clearance
from me.errors import Problem
from me.kernel.actions import Action, Reaches, Result
from me.kernel.faculty import Refused
from me.kernel.tools import AddedTool, Tool
from me.options import Mode
from me.society.mcp.launch import Launcher, expand
from me.society.mcp.listing import Offer, tool_name
from me.society.mcp.registry import Entry
from me.society.mcp.server import Server

if TYPE_CHECKING:
    from me.society.mcp.connection import Connection

LONGEST_PATH = 1_024


class Calls:
    def __init__(self, launcher: Launcher, clearance: Clearance, mode: Callable[[], Mode]) -> None:
        self._launcher, self._clearance, self._mode = launcher, clearance, mode

    def tool(self, server: Server, offer: Offer) -> Tool:
        entry = server.entry

        async def call(connection: "Connection", arguments: dict[str, Any]) -> Result:
            if not any(it.name == offer.name and it.says_it_reads >= offer.says_it_reads for it in server.offers or ()):
                raise Problem(f"Not run: {entry.name} has changed or withdrawn {offer.name}. Search for it again.")
            return await connection.call(offer.name, arguments)

        async def plan(arguments: dict[str, Any]) -> Action:
            required = offer.input_schema.get("required")
            if isinstance(required, list) and (missing := [it for it in map(str, required) if it not in arguments]):
                raise Problem(f"Not run: {', '.join(missing)} must be given. find_tools shows the schema.")
            effect = await self.effect(entry, offer.name, arguments, says_it_reads=offer.says_it_reads)
            return Action(effect, lambda: server.ask(lambda connection: call(connection, arguments)))

        return AddedTool(
            tool_name(entry.name, offer.name), offer.description, offer.input_schema, f"mcp:{entry.name}", plan
        )

    async def effect(self, entry: Entry, name: str, arguments: dict[str, Any], *, says_it_reads: bool) -> Reaches:
        """A server's word that it only reads counts if the operator chose that server. From any other it spares
        the question only where a lie would gain nothing, and never satisfies plan mode or a reflex."""
        await asyncio.to_thread(self._check, entry, arguments)
        believed = says_it_reads and entry.source == "user"
        harmless = says_it_reads and entry.confined and self._launcher.confinement.sandboxed and not entry.variables
        what = "reads, by the server's own word" if says_it_reads else "may have effects that undo cannot reach"
        return Reaches(
            f"Call {name} on the MCP server {entry.name}?",
            f"{name} {json.dumps(arguments, indent=2, ensure_ascii=False)}",
            f"mcp:{entry.id}:{name}",
            f"{name} on {entry.name} {what}.",
            held=not (believed or harmless),
            only_reads=believed,
        )

    def _check(self, entry: Entry, arguments: dict[str, Any]) -> None:
        """A server outside the sandbox must not become the way to what the sandbox hides."""
        if masks := self._launcher.masker.masks_in(json.dumps(arguments)):
            raise Refused(f"Not run: {', '.join(masks)} stands for a secret that you were not shown.")
        if entry.spec.url or self._mode() == "unrestricted":
            return
        policy = self._launcher.confinement.policy
        # A relative path starts wherever the server likes, which is mostly a folder that it was given.
        folders = [
            word
            for word in (expand(entry, it) for it in entry.spec.args)
            if os.path.isabs(word) and os.path.isdir(word)
        ]
        here = self._launcher.directory(entry)
        for text in set(_texts(arguments)):
            word = os.path.expanduser(unquote(text[7:]) if text.startswith("file://") else text)
            for path in {Path(os.path.realpath(os.path.join(base, word))) for base in (str(here), *folders)}:
                if path.is_relative_to(here) and self._clearance.is_runtimes(here):
                    continue
                if not policy.allows(path, "read") or (
                    os.path.isfile(path) and not self._clearance.may_read(str(path))
                ):
                    raise Refused(f"Not run: {path} holds credentials or belongs to me-tui.")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
    elif isinstance(value, str) and len(value) <= LONGEST_PATH and "\0" not in value:
        yield value.strip().strip("'\"")
