"""Sends requests through the `anthropic` SDK, and tries again after a fault, also one in mid-stream."""

import asyncio
import itertools
import os
import random
import re
from contextlib import suppress
from typing import Any

import httpx2

from me.cortex.conversation import Messages
from me.cortex.endpoint import ANTHROPIC_URL, Endpoint, environments_url
from me.cortex.sdk import anthropic
from me.cortex.stream import Draft
from me.cortex.survey import trusted_certificates
from me.errors import Problem
from me.kernel.events import Emit, Notice, Streamed
from me.kernel.mind import Overflow
from me.store.files import encode_json

ATTEMPTS = 9
ATTEMPTS_IF_UNREACHABLE = 4
ATTEMPTS_ASIDE = 2
FIRST_WAIT = 0.5
LONGEST_WAIT = 60
# A local model may read a long prompt for minutes before its first token.
TIMEOUT = httpx2.Timeout(600, connect=10)
TOO_LONG = re.compile(
    r"(?i)(prompt|input|request)( is)?.too.(long|large)"
    r"|exceed\w*.{0,40}context|context(?! deadline).{0,40}(exceed|overflow)"
)
# Such a block would fail every later request too. Compaction leaves it behind.
SPOILED = {"image": re.compile(r"(?i)image"), "thinking": re.compile(r"(?i)thinking`? blocks?")}
LASTING_STREAM_ERRORS = {"invalid_request_error", "authentication_error", "permission_error", "billing_error"}


class Fault(Exception):
    """A failure that may pass."""

    def __init__(self, what: str, *, wait: float = 0, attempts: int = ATTEMPTS) -> None:
        super().__init__(what)
        self.wait = wait
        self.attempts = attempts


class Client:
    def __init__(self, endpoint: Endpoint, emit: Emit) -> None:
        self._endpoint = endpoint
        self._emit = emit
        # The SDK insists on a credential, and would look for one of its own. Local servers ignore it.
        key = endpoint.api_key or "none"
        http = anthropic.DefaultAsyncHttpxClient(verify=trusted_certificates())
        self._sdk = anthropic.AsyncAnthropic(
            base_url=endpoint.url, api_key=key, max_retries=0, timeout=TIMEOUT, http_client=http
        )
        if endpoint.url != environments_url(os.environ):
            self._sdk._custom_headers = {}  # it reads ANTHROPIC_CUSTOM_HEADERS, which may hold a gateway's key

    async def ask(self, request: dict[str, Any], *, aloud: bool = True, aside: bool = False) -> Draft:
        """A request `aside` the conversation tells the operator nothing, and soon gives up."""
        messages = request["messages"]
        body = messages.encode_in(request) if isinstance(messages, Messages) else encode_json(request)
        for attempt in itertools.count(1):
            try:
                return await self._stream(body, aloud and not aside)
            except Fault as fault:
                if not aside:
                    self._emit(Streamed("discard"))
                if attempt >= (ATTEMPTS_ASIDE if aside else fault.attempts):
                    raise Problem(f"{fault}; gave up after {attempt} tries. Send again when it is back.") from None
                wait = min(max(fault.wait, FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.75, 1)), LONGEST_WAIT)
                if not aside:
                    self._emit(Notice("model", f"{fault}; trying again in {wait:.1f} s.", "warning"))
                await asyncio.sleep(wait)
        raise AssertionError

    async def close(self) -> None:
        await self._sdk.close()

    async def _stream(self, body: bytes, aloud: bool) -> Draft:
        draft = Draft()
        try:
            # `messages.create` would walk and copy the whole history, and build a pydantic model for each token.
            events = await self._sdk.post(
                "/v1/messages", content=body, cast_to=object, stream=True, stream_cls=anthropic.AsyncStream[object]
            )
            async with events:
                event: Any
                async for event in events:
                    draft.add(event)
                    for kind in ("text", "thinking"):
                        if aloud and (piece := event.get("delta", {}).get(kind)):
                            self._emit(Streamed(kind, piece))
            draft.blocks()
        except anthropic.APIStatusError as error:
            raise self._explain(error, body) from None
        except anthropic.APIConnectionError as error:
            unreachable = isinstance(error.__cause__, httpx2.ConnectError) and self._endpoint.url != ANTHROPIC_URL
            what = f"The connection to {self._endpoint.url} failed ({error.__cause__ or error})"
            raise Fault(what, attempts=ATTEMPTS_IF_UNREACHABLE if unreachable else ATTEMPTS) from None
        except httpx2.HTTPError as error:
            raise Fault(f"The reply broke off ({error or type(error).__name__})") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Fault(f"{self._endpoint.url} does not answer as a Messages API does", attempts=3) from None
        if draft.stop_reason is None:
            raise Fault("The reply broke off")
        return draft

    def _explain(self, error: anthropic.APIStatusError, body: bytes) -> Exception:
        """An error inside a stream has status 200, so its type counts too."""
        status, detail = error.status_code, error.body.get("error", error.body) if isinstance(error.body, dict) else {}
        detail = detail if isinstance(detail, dict) else {"message": detail}
        message = str(detail.get("message") or error.message)[:500].rstrip(".")
        if status == 413 or (status != 429 and TOO_LONG.search(message)):
            return Overflow()
        for kind, complaint in SPOILED.items():
            if status in (400, 500) and complaint.search(message) and f'"type":"{kind}"'.encode() in body:
                self._emit(Notice("model", f"The server refuses an earlier {kind} block: {message[:200]}", "warning"))
                return Overflow()
        if status == 200:
            passing = detail.get("type") not in LASTING_STREAM_ERRORS
        else:
            usually = status in (408, 409, 429) or status >= 500
            passing = {"true": True, "false": False}.get(error.response.headers.get("x-should-retry", ""), usually)
        if passing:
            wait = 0.0
            with suppress(ValueError):
                wait = float(error.response.headers.get("retry-after", 0))
            return Fault(f"The model's server says: {message}", wait=wait)
        remedy = {
            401: "Check ANTHROPIC_API_KEY, or enter a key with /model.",
            402: "Check the account's billing.",
            403: "Check that the key may use this model.",
            404: f"Check the model's name, and that {self._endpoint.url} serves /v1/messages.",
        }.get(status, "")
        return Problem(f"The model's server refused the request ({status}): {message}. {remedy}".strip())
