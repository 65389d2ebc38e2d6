"""A tool call on its way through a step: asked for, planned, judged, done."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from me.text import one_line

FILE_TOOLS = ("read_file", "write_file", "edit_file")


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Mapping[str, Any]

    @property
    def gist(self) -> str:
        """The call in one line, for people."""
        given = self.arguments
        if self.name == "run_command":
            return f"$ {one_line(str(given.get('command', '')), 200)}"
        if self.name == "send_input":
            keys = given.get("keys")
            typed = str(given.get("text") or "").replace("\n", "⏎")
            return one_line(
                " ".join(["type", typed, *(f"‹{key}›" for key in (keys if isinstance(keys, list) else ()))]), 200
            )
        first = given.get("path") or given.get("choice") or next(iter(given.values()), "")
        first = ", ".join(map(str, first)) if isinstance(first, list) else first
        name = self.name.removesuffix("_file") if self.name in FILE_TOOLS else self.name
        return one_line(f"{name} {first}", 200)


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str


@dataclass(frozen=True)
class Ran:
    """How the command in a pane stands."""

    command: str
    status: int | None
    """None while it runs."""
    pipe_statuses: tuple[int, ...] = ()
    waits: bool = False
    """For input."""


@dataclass(frozen=True)
class Result:
    text: str
    """For the model. `summary` and `diff` are for the operator."""
    failed: bool = False
    summary: str = ""
    diff: str = ""
    image: Image | None = None
    changed_files: bool = False
    refused: bool = False
    ran: Ran | None = None


@dataclass(frozen=True)
class RunsCommand:
    command: str
    pane: str
    decision: str = ""
    restart: bool = False


@dataclass(frozen=True)
class TypesInput:
    text: str
    keys: tuple[str, ...]
    pane: str


@dataclass(frozen=True)
class ReadsFile:
    path: Path


@dataclass(frozen=True)
class WritesFile:
    path: Path
    before: str
    content: str
    diff: str


@dataclass(frozen=True)
class Discards:
    """Something of the agent's own, which no checkpoint covers."""

    what: str
    content: str
    for_good: bool


@dataclass(frozen=True)
class Reaches:
    """Something that neither the sandbox nor a checkpoint covers, such as a call to another program's service."""

    question: str
    content: str
    rule: str
    """What the operator would allow for good."""
    reason: str
    held: bool = True
    only_reads: bool = False


Effect = RunsCommand | TypesInput | ReadsFile | WritesFile | Discards | Reaches


@dataclass(frozen=True)
class Action:
    """What a tool returns when it would touch the world: the effect, to be judged, and the way to bring it about."""

    effect: Effect
    perform: Callable[[], Awaitable[Result]]
