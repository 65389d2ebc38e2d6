"""Where a pane's shell is: what it says of itself, and the program through which it is reached."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class Whereabouts(NamedTuple):
    """Reported at each prompt. A remote shell could lie, so nothing that limits the agent rests on this."""

    hostname: str = ""
    user: str = ""
    machine_id: str = ""
    container: str = ""
    repository: str = ""

    @classmethod
    def read(cls, report: str) -> "Whereabouts":
        return cls(*report.split("\x1f")[: len(cls._fields)])


class Gateway(NamedTuple):
    """A program in the foreground, such as ssh, that leads to another host or into a container."""

    name: str
    kind: Literal["ssh", "container"]
    opens_shell: bool


FindGateway = Callable[[list[list[str]]], Gateway | None]
