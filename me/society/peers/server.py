"""The agent as an A2A service: its card, and what guards its door."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from urllib.parse import urlsplit

from a2a.server.agent_execution import AgentExecutor
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
    Task,
    TaskState,
)
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from me.society.peers.listing import CARD_PATH

LARGEST_REQUEST = 1 << 20
MOST_TASKS = 200
LONGEST_HISTORY = 50
IDLE_SECONDS = 60
"""After which a task that waits for the operator is only in the store."""
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class RecentTasks(InMemoryTaskStore):
    def __init__(self) -> None:
        super().__init__()
        self._at_rest: dict[str, ServerCallContext] = {}

    async def save(self, task: Task, context: ServerCallContext) -> None:
        del task.history[1:-LONGEST_HISTORY]
        await super().save(task, context)
        self._at_rest.pop(task.id, None)
        if task.status.state not in (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING):
            self._at_rest[task.id] = context
        if len(self._at_rest) > MOST_TASKS:
            oldest = next(iter(self._at_rest))
            await self.delete(oldest, self._at_rest.pop(oldest))


class TokenCheck:
    """Only the card is open, since it is what tells a caller that a token is needed."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and scope["path"] != CARD_PATH:
            scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode(), self._token):
                refusal = PlainTextResponse("Send this agent's token as a bearer.", 401, {"WWW-Authenticate": "Bearer"})
                await refusal(scope, receive, send)
                return
        await self._app(scope, receive, send)


def make_card(name: str, url: str) -> AgentCard:
    skill = AgentSkill(
        id="terminal",
        name="Work in a terminal",
        description="Reads, edits, builds and tests in its workspace. What could lose work waits for its operator.",
        tags=["shell", "code", "files"],
    )
    return AgentCard(
        name=name,
        description="A me-tui agent. It does one task at a time, in real terminals.",
        version=version("me-tui"),
        supported_interfaces=[
            AgentInterface(url=f"{url}/", protocol_binding="JSONRPC", protocol_version=it) for it in ("1.0", "0.3")
        ],
        capabilities=AgentCapabilities(streaming=True),
        security_schemes={"token": SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="bearer"))},
        security_requirements=[SecurityRequirement(schemes={"token": StringList()})],
        default_input_modes=["text/plain", "application/json"],
        default_output_modes=["text/plain"],
        skills=[skill],
    )


def make_app(executor: AgentExecutor, name: str, url: str, token: str) -> Starlette:
    card, host = make_card(name, url), urlsplit(url).hostname or ""
    handler = DefaultRequestHandler(executor, RecentTasks(), card, interrupted_task_timeout=IDLE_SECONDS)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        await handler.aclose()

    hosts = [*LOOPBACK, f"[{host}]" if ":" in host else host]
    return Starlette(
        routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True)],
        middleware=[Middleware(TrustedHostMiddleware, hosts, www_redirect=False), Middleware(TokenCheck, token)],
        lifespan=lifespan,
        max_body_size=LARGEST_REQUEST,
    )
