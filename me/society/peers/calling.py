"""One exchange with a peer, through the SDK's client."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2
from a2a.client import A2ACardResolver, A2AClientError, Client, ClientConfig, ClientFactory
from a2a.helpers import get_data_parts, get_text_parts, new_text_message
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    Part,
    Role,
    SendMessageRequest,
    StreamResponse,
    TaskState,
    TaskStatus,
)
from a2a.utils.errors import A2AError, InvalidParamsError, TaskNotFoundError, UnsupportedOperationError
from google.protobuf.json_format import ParseError  # type: ignore[import-untyped]

from me.cortex.survey import trusted_certificates
from me.errors import Problem
from me.society.peers.faculty import Thread
from me.society.peers.listing import Peer
from me.text import one_line

MOST_BYTES = 16 << 20
CANCEL_SECONDS = 3
POLL_SECONDS = 2
UNDER_WAY = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
AWAITING_US = (TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)
TASK_IS_OVER = (TaskNotFoundError, UnsupportedOperationError, InvalidParamsError)
"""What a message to a task that is forgotten or has ended gets, by the peer's version."""

# With no handler, logging would write over the cockpit.
logging.getLogger("a2a").addHandler(logging.NullHandler())


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MOST_BYTES:
                raise Problem(f"The peer's answer is over {MOST_BYTES >> 20} MB. Ask it for less.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _look_at(response: httpx2.Response) -> None:
    if response.status_code in (401, 403):
        raise Problem("The peer refused the token. The operator can give another with `me peers add`.")
    if response.headers.get("content-encoding", "identity") != "identity":
        raise Problem("The peer sent a compressed answer, though asked not to. Its size cannot be checked.")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Capped(response.stream)


class _Exchange:
    """What has come back so far."""

    def __init__(self, thread: Thread) -> None:
        self.status = TaskStatus()
        self.task_id = ""
        self._thread = thread
        self._texts: dict[str, list[str]] = {}
        self._last_words = ""
        """Some peers answer in a message on the way, and end the task with none."""

    def add(self, event: StreamResponse) -> None:
        if not (kind := event.WhichOneof("payload")):
            return
        self._thread.context = getattr(event, kind).context_id or self._thread.context
        match kind:
            case "message":
                self.status = TaskStatus(state=TaskState.TASK_STATE_COMPLETED, message=event.message)
            case "task":
                self.status, self.task_id = event.task.status, event.task.id
                if event.task.history and (last := event.task.history[-1]).role == Role.ROLE_AGENT:
                    self._last_words = _text(last.parts)
                self._texts = {it.artifact_id: [_text(it.parts)] for it in event.task.artifacts}
            case "status_update":
                self.status, self.task_id = event.status_update.status, event.status_update.task_id
            case "artifact_update":
                artifact = event.artifact_update.artifact
                if not event.artifact_update.append:
                    self._texts.pop(artifact.artifact_id, None)
                self._texts.setdefault(artifact.artifact_id, []).append(_text(artifact.parts))
        self._last_words = _text(self.status.message.parts) or self._last_words
        self._thread.open_task = self.task_id if self.status.state in AWAITING_US else None

    def outcome(self) -> tuple[str, str]:
        state = TaskState.Name(self.status.state).removeprefix("TASK_STATE_").replace("_", " ").lower()
        texts = [*map("".join, self._texts.values()), _text(self.status.message.parts)]
        return state, "\n\n".join(dict.fromkeys(filter(None, texts))) or self._last_words or "(none)"


def _text(parts: Sequence[Part]) -> str:
    files = [f"[a file, not fetched: {it.filename} {it.url}]" for it in parts if it.raw or it.url]
    return "\n".join([*get_text_parts(parts), *map(json.dumps, get_data_parts(parts)), *files])


async def ask(peer: Peer, text: str, thread: Thread, seconds: float) -> tuple[str, str]:
    """The state in which the peer left the task, and its words."""
    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {peer.token}"} if peer.token else {})
    http = httpx2.AsyncClient(
        headers=headers,
        verify=await asyncio.to_thread(trusted_certificates),
        timeout=httpx2.Timeout(None, connect=10),
        trust_env=not peer.is_local,
        event_hooks={"response": [_look_at]},
    )
    try:
        async with http, asyncio.timeout(seconds):
            return await _converse(await _connect(peer, http), text, thread)
    except TimeoutError:
        raise Problem(f"The peer did not finish in {seconds:g} s, and was asked to cancel.") from None
    except (A2AError, httpx2.HTTPError, ParseError, ValueError, TypeError) as error:
        if thread.open_task and isinstance(error, TASK_IS_OVER):
            thread.open_task = None
            raise Problem("The task that this follows up is over at the peer. Send it again, in full.") from None
        raise Problem(f"{peer.url} did not answer as an A2A agent: {one_line(str(error), 400)}") from None


async def _connect(peer: Peer, http: httpx2.AsyncClient) -> Client:
    card = await A2ACardResolver(http, peer.url).get_agent_card()
    listed = urlsplit(peer.url)
    for interface in card.supported_interfaces:  # a card must not lead the token and the text to another host
        interface.url = urlsplit(interface.url)._replace(scheme=listed.scheme, netloc=listed.netloc).geturl()
    # A request that blocks until the end would never tell the id by which to cancel the task.
    polling = not card.capabilities.streaming
    config = ClientConfig(httpx_client=http, polling=polling, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"])
    return ClientFactory(config).create(card)


async def _converse(client: Client, text: str, thread: Thread) -> tuple[str, str]:
    message = new_text_message(text, context_id=thread.context, task_id=thread.open_task, role=Role.ROLE_USER)
    exchange = _Exchange(thread)
    begun = asyncio.Event()

    async def listen() -> None:
        try:
            async for event in client.send_message(SendMessageRequest(message=message)):
                exchange.add(event)
                begun.set()
        except A2AClientError as error:
            # A proxy may cut a stream that is quiet for long, while the task goes on.
            if not (exchange.task_id and isinstance(error.__cause__, httpx2.TransportError)):
                raise

    async def follow() -> None:
        try:
            await listen()
            while exchange.status.state in UNDER_WAY:  # the peer does not stream, or its stream ended early
                await asyncio.sleep(POLL_SECONDS)
                exchange.add(StreamResponse(task=await client.get_task(GetTaskRequest(id=exchange.task_id))))
        finally:
            begun.set()

    following = asyncio.create_task(follow())
    try:
        await asyncio.shield(following)
    finally:
        with suppress(A2AError, Problem, TimeoutError):
            async with asyncio.timeout(CANCEL_SECONDS):
                await begun.wait()  # a task can be cancelled only by the id that its first event brings
                if exchange.status.state in UNDER_WAY:
                    await client.cancel_task(CancelTaskRequest(id=exchange.task_id))
        following.cancel()
        await asyncio.gather(following, return_exceptions=True)
    return exchange.outcome()
