"""A row of the action table, and the base of the classes that define them."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol, TypeVar

from textual import events

from me.app.reporting import reporting
from me.errors import Problem
from me.kernel.events import Event

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit
    from me.widgets.key_line import Hint

Moment = Literal["idle", "working", "paused", "holding"]
ALWAYS: tuple[Moment, ...] = ("idle", "working", "paused")
Method = TypeVar("Method", bound=Callable[..., object])


@dataclass(frozen=True)
class Act:
    name: str
    """The slash command, and the method."""
    label: str
    help: str
    key: str | None
    footer: tuple[Moment, ...]
    takes: str
    """What follows the slash command. The method gets it as its one argument."""


def act(
    label: str, help: str, *, key: str | None = None, footer: tuple[Moment, ...] = (), takes: str = ""
) -> Callable[[Method], Method]:
    def mark(method: Method) -> Method:
        vars(method)["act"] = Act(method.__name__, label, help, key, footer, takes)
        return method

    return mark


def step_number(typed: str) -> int | None:
    if typed and not (typed.strip().isdecimal() and len(typed) < 10):
        raise Problem(f"{typed!r} is not the number of a step.")
    return int(typed) if typed else None


class Grab(Protocol):
    """A mode that has the keyboard and the footer until it ends. See `Keyboard.grab`."""

    def hints(self) -> "tuple[Hint, ...]": ...

    def take(self, event: events.Key | events.Paste) -> bool | None:
        """Whether the mode goes on. None ends it too, and leaves the key to others."""

    def end(self) -> None: ...


class Controls:
    """These files load before the first paint, so they import anything heavy inside their methods."""

    title: ClassVar[str]
    rank: ClassVar[int]

    def __init__(self, app: "Cockpit") -> None:
        self._app = app

    @classmethod
    def acts(cls) -> list[Act]:
        return [method.act for method in vars(cls).values() if hasattr(method, "act")]

    def ready(self) -> None:
        """The agent has loaded."""

    def show(self, event: Event) -> None:
        """For one that follows the agent."""

    def _aside(self, work: Coroutine[None, None, None]) -> None:
        """For what waits for the operator or the disk, which the app's own message loop must not."""
        self._app.run_worker(reporting(lambda: work, self._app.tell), group=type(self).__name__, exclusive=True)
