"""What the judge is told and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path


class Tier(IntEnum):
    AUTONOMOUS = 0
    LOG = 1
    NOTIFY = 2
    BLOCK = 3

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Place:
    """Where a command would run. Every path is absolute."""

    workspace: Path
    cwd: Path
    home: Path
    env: Mapping[str, str] = field(default_factory=dict)
    writable: tuple[Path, ...] = ()
    """Folders outside the workspace that count as inside: temp, caches, lasting grants."""
    protected: tuple[Path, ...] = ()
    """The runtime's own folders. Any write there is held."""
    remote: str | None = None
    """An ssh host or a container. Nothing is looked up on this machine's disk for it."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    outside_sandbox: bool = False
    """In a shell that the operator approved to run unconfined."""
    is_scratch: Callable[[str], bool] | None = None
    """Whether the agent itself has just made all that is at a path. None where nobody keeps track."""


@dataclass(frozen=True)
class Finding:
    tier: Tier
    rule: str
    """A stable id, narrow enough to be allowed for a whole workspace."""
    reason: str
    command: str
    """The simple command that it came from."""
    can_last: bool = True
    """False where the rule says nothing of what would happen, so that it may only be allowed once."""


@dataclass(frozen=True)
class Verdict:
    tier: Tier
    reason: str
    findings: tuple[Finding, ...] = ()
    """The strictest comes first."""
    unknown: tuple[str, ...] = ()
    """Programs that the knowledge does not cover, or that run project code."""
    writes: tuple[Path, ...] = ()
    deletes: tuple[Path, ...] = ()
    """As with `writes`, a path may be a glob pattern where the names are only known at run time."""
    secret_reads: tuple[Path, ...] = ()
    needs: frozenset[str] = frozenset()
    """What it would need from outside a sandbox, such as "ssh" or "docker"."""
    incomplete: bool = False
    """The receiver would wait for more: judge the text again together with the next line."""
