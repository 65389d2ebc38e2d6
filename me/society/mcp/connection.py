"""A session with a server. With `results`, it is all that touches the MCP SDK: a second and 40 MB to import."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any, TextIO, TypeVar

import httpx2
import mcp_types as types
from mcp import Client, StdioServerParameters
from mcp.client import IncomingMessage, Transport
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from me.cortex.survey import trusted_certificates
from me.errors import Problem
from me.kernel.actions import Result
from me.society.mcp import results
from me.society.mcp.failures import Forgotten, Lost
from me.society.mcp.launch import Launch
from me.society.mcp.listing import LONGEST_DESCRIPTION, MOST_TOOLS, Offer, bounded
from me.text import counted, one_line

MOST_PAGES = 500
LARGEST_EVENT = 32 << 20
"""The SDK's own limit for a streamed answer is 1 MB, less than many a screenshot."""
TOOL_NAME = re.compile(r"[\w./:-]{1,128}")
Page = TypeVar("Page", bound=types.PaginatedResult)

# With no handler, logging would write over the cockpit.
for logger in ("mcp", "client"):
    logging.getLogger(logger).addHandler(logging.NullHandler())


@asynccontextmanager
async def connect(
    launch: Launch, errors: TextIO, seconds: float, changed: Callable[[], None]
) -> AsyncIterator["Connection"]:
    """The server is offered no roots, sampling or questions. `changed` is called when its tools have."""

    async def hear(message: IncomingMessage) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            changed()

    async def listen(client: Client) -> None:
        with suppress(Exception):  # a list that is not followed is still read afresh at each start
            async with client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    changed()

    async with AsyncExitStack() as stack:

        async def greet(mode: str) -> Client:
            transport = await _transport(launch, errors, stack)
            us = types.Implementation(name="me-tui", version=version("me-tui"))
            return await stack.enter_async_context(
                Client(
                    transport, mode=mode, client_info=us, message_handler=hear, cache=None, validate_tool_results=False
                )
            )

        # "auto" opens with a probe for the latest protocol, on which many an older server dies or falls silent.
        mode = "auto" if launch.url and not launch.legacy_sse else "legacy"
        try:
            client = await greet(mode)
        except Exception as error:
            if mode == "auto" or type(_cause(error)) is not MCPError:
                raise
            client = await greet("auto")
        tools = client.server_capabilities.tools
        if tools and tools.list_changed and client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            stack.callback(asyncio.create_task(listen(client)).cancel)
        yield Connection(client, seconds)


async def _transport(launch: Launch, errors: TextIO, stack: AsyncExitStack) -> Transport:
    if not launch.url:
        program, *arguments = launch.argv
        parameters = StdioServerParameters(command=program, args=arguments, env=launch.env, cwd=launch.cwd)
        return stdio_client(parameters, errors)
    http = httpx2.AsyncClient(
        headers=launch.headers,
        timeout=httpx2.Timeout(30, read=None),  # with the SDK's, five quiet minutes would end a session
        verify=await asyncio.to_thread(trusted_certificates),
        event_hooks={"response": [partial(_require_login, ("GET", "POST") if launch.legacy_sse else ("POST",))]},
    )
    if launch.legacy_sse:
        return sse_client(launch.url, httpx_client_factory=lambda *_, **__: http, max_sse_event_size=LARGEST_EVENT)
    await stack.enter_async_context(http)
    return streamable_http_client(launch.url, http_client=http, max_sse_event_size=LARGEST_EVENT)


async def _require_login(methods: tuple[str, ...], response: httpx2.Response) -> None:
    """The SDK would only say that there was an error."""
    if response.status_code == httpx2.codes.UNAUTHORIZED and response.request.method in methods:
        raise Problem("it wants a valid token (HTTP 401). Give one in an Authorization header")


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def explain(error: BaseException) -> str:
    if isinstance(error := _cause(error), ValidationError):
        return "its answer is not valid MCP"
    return one_line(str(error) or type(error).__name__, 1_000)


class Connection:
    def __init__(self, client: Client, seconds: float) -> None:
        self._client, self._seconds = client, seconds

    async def offers(self) -> list[Offer]:
        if self._client.server_capabilities.tools is None:
            return []
        async with self._asking():
            tools = [tool async for page in _pages(self._client.list_tools) for tool in page.tools]
        if len(tools) > MOST_TOOLS:
            raise Problem(f"It lists over {MOST_TOOLS:,} tools. Set it up to offer fewer.")
        return await asyncio.to_thread(lambda: [_offer(it) for it in tools if TOOL_NAME.fullmatch(it.name)])

    async def call(self, name: str, arguments: dict[str, Any]) -> Result:
        async with self._asking():
            answer = await self._client.call_tool(name, arguments)
        return await asyncio.to_thread(results.of_call, answer)

    async def resources(self) -> Result:
        if self._client.server_capabilities.resources is None:
            return Result("It has no resources.", summary="none")
        async with self._asking():
            found = [(it.uri, it) async for page in _pages(self._client.list_resources) for it in page.resources]
            lines = [f"{uri}  {one_line(it.description or it.name, 200)}" for uri, it in found]
            with suppress(MCPError):  # many a server has resources and does not know this request
                async for page in _pages(self._client.list_resource_templates):
                    lines += [
                        f"{it.uri_template}  {one_line(it.description or it.name, 200)}"
                        for it in page.resource_templates
                    ]
        return Result(
            "\n".join(lines)[: results.LONGEST] or "It has no resources.", summary=counted(len(lines), "resource")
        )

    async def read(self, uri: str) -> Result:
        async with self._asking():
            answer = await self._client.read_resource(uri)
        return await asyncio.to_thread(results.of_parts, answer.contents, failed=False)

    @asynccontextmanager
    async def _asking(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._seconds):
                yield
        except (TimeoutError, RequestTimeoutError):
            raise Problem(
                f"The server gave no answer in {self._seconds:g} s (its timeout_seconds), and may yet have acted."
            ) from None
        except SessionNotFoundError:
            raise Forgotten("it forgot the session") from None
        except ConnectionClosedError:
            raise Lost("the connection ended") from None
        except (MCPError, ValidationError, RuntimeError) as error:
            raise Problem(f"The server failed: {explain(error)}") from None


async def _pages(fetch: Callable[..., Awaitable[Page]]) -> AsyncIterator[Page]:
    cursor = None
    for _ in range(MOST_PAGES):
        yield (page := await fetch(cursor=cursor))
        if not (cursor := page.next_cursor):
            return
    raise Problem(f"The server's list goes on past {MOST_PAGES} pages.")


def _offer(tool: types.Tool) -> Offer:
    hints = tool.annotations
    return Offer(
        name=tool.name,
        description=one_line(tool.description or tool.title or "", LONGEST_DESCRIPTION),
        input_schema=bounded(tool.input_schema),
        says_it_reads=bool(hints and hints.read_only_hint and not hints.open_world_hint),
    )
