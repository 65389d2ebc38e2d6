"""What a confined program may reach, apart from how a sandbox enforces it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal


class Access(Enum):
    WRITE = auto()
    READ = auto()
    # Creating, replacing or deleting one granted path takes a change to the folder that holds it.
    PARENT = auto()
    # Credentials and the runtime's own files.
    HIDDEN = auto()
    # Where services listen. A folder is replaced by an empty one that the pane may use.
    PRIVATE = auto()
    # A socket of no known service, which may be the agent's own.
    SOCKET = auto()


VISIBLE = (Access.WRITE, Access.READ, Access.PARENT)
CHANGEABLE = (Access.WRITE, Access.PARENT)
KERNEL_FOLDERS = (Path("/proc"), Path("/dev"))

Rules = dict[Path, Access]


def real(path: Path | str) -> Path:
    """Unlike Path.resolve, never raises on a loop of links."""
    return Path(os.path.realpath(path))


def access_at(rules: Mapping[Path, Access], path: Path) -> Access:
    """The deepest rule decides. Where there is none, a path is read-only."""
    return next((rules[place] for place in (path, *path.parents) if place in rules), Access.READ)


@dataclass(frozen=True)
class Policy:
    workspace: Path
    home: Path
    me_home: Path
    read_only: bool
    rules: Mapping[Path, Access]
    # Those read-only rules that keep the operator's git from running the agent's code.
    git_guards: frozenset[Path]
    # Where sockets may be reached on purpose: name lookup, and what was granted.
    opened: frozenset[Path]
    # Hidden places, each with the named grant that opens it.
    locked: Mapping[Path, str]
    # A temp folder that is writable under every sandbox and mode.
    scratch: Path
    environment: Mapping[str, str]
    grants: tuple[str, ...]
    kept_variables: tuple[str, ...]

    def allows(self, path: Path | str, action: Literal["read", "write"]) -> bool:
        """Whether a file tool may do this. Links are followed, and a relative path starts at the workspace."""
        if "\0" in str(path):
            return False
        target = real(self.workspace / path)
        # File tools run in the runtime's process, whose /proc holds the API key and whose /dev holds whole disks.
        access = access_at({**dict.fromkeys(KERNEL_FOLDERS, Access.HIDDEN), **self.rules}, target)
        return access is Access.WRITE if action == "write" else access in VISIBLE

    def keeps(self, variable: str) -> bool:
        """Whether a grant lets this secret variable stay in the pane."""
        return any(fnmatchcase(variable, pattern) for pattern in self.kept_variables)
