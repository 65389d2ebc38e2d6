"""What the loop needs from a model and its conversation."""

from dataclasses import dataclass
from typing import Protocol

from me.kernel.actions import Call, Result


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Call, ...]
    final: bool
    """False while there are calls to run, or the model was cut off and must go on."""


@dataclass(frozen=True)
class Cut:
    """A loop that is to leave the conversation."""

    repeats: tuple[bool, ...]
    """For each of the latest calls, oldest first, whether it belongs to the loop."""
    summary: str
    """What takes the loop's place."""


class Overflow(Exception):
    """The conversation no longer fits the model."""


class Mind(Protocol):
    """Every method leaves the conversation valid, also when it is cancelled."""

    async def hear(self, words: list[str], step: int, *, new_request: bool) -> None:
        """Add the operator's own words."""

    async def crowded(self) -> bool: ...

    async def compact(self) -> None:
        """Start a new conversation from a summary of this one."""

    async def excise(self, cut: Cut) -> None:
        """Start a new conversation that has all of this one but the loop."""

    async def think(self, perception: str) -> Reply: ...

    async def begin(self, call: Call) -> None:
        """Put on disk that the call is about to run, so that no crash can make it run twice."""

    def report(self, call: Call, result: Result) -> None: ...

    def abandon(self, why: str) -> None:
        """Answer every call that has no result, and tell the model why."""
