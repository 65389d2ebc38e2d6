"""All that touches the MCP SDK, which takes a second and 40 MB to import."""

import asyncio
import base64
import json
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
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

from me.errors import Problem
from me.kernel.actions import Image, Result
from me.limbs.reading import IMAGE_SIGNS, LARGEST_IMAGE, WIDEST_IMAGE
from me.society.mcp.failures import Forgotten, Lost
from me.society.mcp.launch import Launch
from me.society.mcp.listing import LONGEST_DESCRIPTION, MOST_TOOLS, Offer, bounded
from me.text import counted, one_line

MOST_PAGES = 500
LONGEST_RESULT = 1 << 20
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
        transport: Transport
        if launch.legacy_sse:
            transport = sse_client(launch.url, launch.headers)
        elif launch.url:
            http = httpx2.AsyncClient(headers=launch.headers, timeout=httpx2.Timeout(30, read=None))
            http.event_hooks["response"].append(_require_login)
            transport = streamable_http_client(launch.url, http_client=await stack.enter_async_context(http))
        else:
            program, *arguments = launch.argv
            parameters = StdioServerParameters(command=program, args=arguments, env=launch.env, cwd=launch.cwd)
            transport = stdio_client(parameters, errors)
        us = types.Implementation(name="me-tui", version=version("me-tui"))
        client = Client(transport, client_info=us, message_handler=hear, cache=None, validate_tool_results=False)
        await stack.enter_async_context(client)
        tools = client.server_capabilities.tools
        if tools and tools.list_changed and client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            stack.callback(asyncio.create_task(listen(client)).cancel)
        yield Connection(client, seconds)


async def _require_login(response: httpx2.Response) -> None:
    """The SDK would only say that there was an error."""
    if response.status_code == httpx2.codes.UNAUTHORIZED and response.request.method == "POST":
        raise Problem("it wants a valid token (HTTP 401). Give one in an Authorization header")


def explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ValidationError):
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
        parts = [it.resource if isinstance(it, types.EmbeddedResource) else it for it in answer.content]
        if answer.structured_content is not None and not any(isinstance(it, types.TextContent) for it in parts):
            parts.append(types.TextContent(type="text", text=json.dumps(answer.structured_content, ensure_ascii=False)))
        return _result(parts, failed=answer.is_error)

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
            "\n".join(lines)[:LONGEST_RESULT] or "It has no resources.", summary=counted(len(lines), "resource")
        )

    async def read(self, uri: str) -> Result:
        async with self._asking():
            return _result((await self._client.read_resource(uri)).contents, failed=False)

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
            raise Forgotten from None
        except ConnectionClosedError:
            raise Lost from None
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


def _result(parts: Iterable[object], *, failed: bool) -> Result:
    lines, shown = [], None
    for part in parts:
        match part:
            case types.TextContent(text=text) | types.TextResourceContents(text=text):
                lines.append(text)
            case types.ResourceLink(uri=uri, name=name):
                lines.append(f"[{name}: read_mcp_resource reads {uri}]")
            case types.ImageContent(data=data) | types.AudioContent(data=data) | types.BlobResourceContents(blob=data):
                if not shown and (shown := _image(data)):
                    lines.append("[the image below]")
                else:
                    lines.append(
                        f"[{part.mime_type or 'binary data'}, {len(data) * 3 // 4:,} bytes, which cannot be shown]"
                    )
    text = "\n".join(lines)
    if len(text) > LONGEST_RESULT:
        text = f"{text[:LONGEST_RESULT].rpartition(' ')[0]}\n[… it goes on past 1 MB]"
    return Result(
        text, failed, "failed" if failed else "image" if shown else counted(len(text.splitlines()), "line"), image=shown
    )


def _image(encoded: str) -> Image | None:
    """By its content, since the model's server refuses a whole conversation for one image that it cannot take."""
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return None
    kind = next((kind for sign, kind in IMAGE_SIGNS.items() if data.startswith(sign)), None)
    too_wide = kind == "image/png" and max(int.from_bytes(data[16:20]), int.from_bytes(data[20:24])) > WIDEST_IMAGE
    if not kind or too_wide or len(data) > LARGEST_IMAGE or (kind == "image/webp" and data[8:12] != b"WEBP"):
        return None
    return Image(kind, base64.b64encode(data).decode())
