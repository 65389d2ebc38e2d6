"""An agent as its family sees it."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from me.body.horizon import Horizon
from me.body.somatic import Somatic
from me.boundary.clearance import Clearance
from me.kernel.chores import Chores
from me.kernel.events import Bus, Emit, Event, RunEnded
from me.kernel.intents import Intent
from me.kernel.operator import Operator
from me.options import Mode, Options
from me.senses.mouth import Speech
from me.store.agent import AgentDirectory

if TYPE_CHECKING:
    from me.cortex.link import Link
    from me.limbs.panes import Panes
    from me.society.children.faculty import Children


@dataclass(frozen=True)
class Parent:
    """The parts of an agent that its children draw on."""

    options: Options
    directory: AgentDirectory
    mode: Callable[[], Mode]
    operator: Operator
    link: "Link"
    horizon: Horizon
    somatic: Somatic
    clearance: Clearance
    speech: Speech
    mask: Callable[[str], str]
    chores: Chores
    emit: Emit
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """The eldest's is the family's."""


class Running(Protocol):
    """What `me.assembly` makes."""

    bus: Bus
    past: list[Event]
    operator: Operator
    link: "Link"
    panes: "Panes"
    children: "Children"

    def alive(self) -> AbstractAsyncContextManager[None]: ...

    async def work(self) -> RunEnded: ...

    def send(self, intent: Intent) -> None: ...

    def hear(self, text: str, speaker: str) -> None: ...
