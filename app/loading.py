"""Loads the engine on a thread, after the first paint."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from me.errors import Problem
from me.kernel.events import Asked, Choice
from me.kernel.intents import Answer
from me.options import Options

if TYPE_CHECKING:
    from me.assembly import Agent

IF_TAKEN = (Choice("n", "new", "start a new agent here"), Choice("q", "quit", "quit"))


async def load_agent(options: Options, ask: Callable[[Asked], Awaitable[Answer]]) -> "Agent":
    """If another process holds the agent, the operator is offered a new one."""
    try:
        return await asyncio.to_thread(_load, options)
    except Problem as problem:
        from me.store.agent import AgentBusy
        from me.store.home import Home

        offer = Asked("busy", "This agent is taken", IF_TAKEN, str(problem))
        if not isinstance(problem, AgentBusy) or (await ask(offer)).choice != "new":
            raise
        name = Home(options.home).free_name(options.workspace)
        return await asyncio.to_thread(_load, replace(options, agent=name))


def _load(options: Options) -> "Agent":
    import me.widgets.rich_markdown  # noqa: F401
    from me.assembly import Agent

    return Agent(options, operator_present=True)
