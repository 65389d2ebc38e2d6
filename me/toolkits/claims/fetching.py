"""Gets a feed's bytes, within limits."""

import asyncio
import ipaddress
from dataclasses import dataclass
from typing import Any

import httpx2

from me.errors import Problem
from me.text import one_line

MOST_BYTES = 5 << 20
MOST_REDIRECTS = 5
SECONDS = 30.0
"""For all of a fetch, so that a server cannot hold it by sending slowly."""
HEADERS = {"user-agent": "me-tui", "accept": "application/atom+xml, application/rss+xml, application/xml, */*;q=0.5"}
VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
INWARD = "it redirects from a public host to a private one, which is not followed"


@dataclass(frozen=True)
class Fetched:
    data: bytes
    headers: dict[str, str]
    """Those that a parser needs."""
    validators: dict[str, str]


class BadFeed(Problem):
    def __init__(self, why: str, wait: float = 0) -> None:
        super().__init__(why)
        self.wait = wait
        """The seconds that the server asked for."""


async def open_client() -> httpx2.AsyncClient:
    return await asyncio.to_thread(httpx2.AsyncClient, headers=HEADERS, timeout=None)


async def fetch(http: httpx2.AsyncClient, url: str, validators: dict[str, str]) -> Fetched | None:
    """None if it has not changed."""
    try:
        async with asyncio.timeout(SECONDS):
            response = await _follow(http, http.build_request("GET", url, headers=validators))
            try:
                return (
                    None if response.status_code == httpx2.codes.NOT_MODIFIED and validators else await _take(response)
                )
            finally:
                await response.aclose()
    except TimeoutError:
        raise BadFeed(f"it did not arrive within {SECONDS:g} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise BadFeed(f"it could not be fetched: {one_line(str(error) or type(error).__name__, 120)}") from None


def is_public(address: str) -> bool:
    found = ipaddress.ip_address(address)
    return (getattr(found, "ipv4_mapped", None) or found).is_global


async def _looks_public(url: httpx2.URL) -> bool:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None)
    except OSError:
        return True  # only a proxy could reach it
    return all(is_public(str(address[0])) for *_, address in found)


async def _follow(http: httpx2.AsyncClient, request: httpx2.Request) -> httpx2.Response:
    named_public = reached_public = False

    async def check_peer(event: str, info: dict[str, Any]) -> None:
        """A name may resolve otherwise the second time. This runs before anything is sent."""
        nonlocal reached_public
        if event.endswith("connect_tcp.complete"):
            before, reached_public = reached_public, is_public(info["return_value"].get_extra_info("server_addr")[0])
            if before and not reached_public:
                await info["return_value"].aclose()
                raise BadFeed(INWARD)

    for _ in range(MOST_REDIRECTS + 1):
        if request.url.scheme not in ("http", "https"):
            raise BadFeed("it redirects to an address that is not http or https")
        if not 0 <= (request.url.port or 0) < 1 << 16:
            raise BadFeed("its port is not one from 1 to 65535")
        before, named_public = named_public, await _looks_public(request.url)
        if before and not named_public:
            raise BadFeed(INWARD)
        request.extensions["trace"] = check_peer
        response = await http.send(request, stream=True)
        if not response.next_request:
            return response
        await response.aclose()
        request = response.next_request
    raise BadFeed(f"it redirects more than {MOST_REDIRECTS} times")


async def _take(response: httpx2.Response) -> Fetched:
    headers, data = response.headers, bytearray()
    if response.status_code != httpx2.codes.OK:
        wait = headers.get("retry-after", "")
        why = f"the server answered {response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}"
        raise BadFeed(why.strip(), float(wait) if wait.isdecimal() else 0)
    async for chunk in response.aiter_bytes():  # decompressed, a megabyte at most at a time
        data += chunk
        if max(len(data), response.num_bytes_downloaded) > MOST_BYTES:
            raise BadFeed(f"it is over {MOST_BYTES >> 20} MB")
    offered = {ask: headers.get(name, "") for name, ask in VALIDATORS.items()}
    return Fetched(
        bytes(data),
        {
            "content-type": headers.get("content-type", ""),
            "content-location": str(response.url.copy_with(userinfo=b"", query=None)),
        },
        {ask: value for ask, value in offered.items() if value.isascii() and 0 < len(value) < 500},
    )
