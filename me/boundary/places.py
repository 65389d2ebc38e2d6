"""Where an action would happen, and how far that place is trusted."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from me.boundary.judge.paths import is_within
from me.boundary.judge.verdict import Place

Trust = Literal["high", "medium", "low"]
LEADING_CD = re.compile(r"\s*cd\s+([^;&|$`\n]+?)[ \t]*(?:&&|;|\n)")


def local_place(workspace: Path, cwd: Path, env: Mapping[str, str], me_home: Path, grants: Iterable[str]) -> Place:
    home, writable = _folders(os.path.expanduser("~"), tempfile.gettempdir(), tuple(grants))
    return Place(workspace, cwd, home, env, writable, (me_home,))


def trust_at(place: Place, *, sandboxed: bool, command: str = "") -> Trust:
    """A command that opens by changing directory is trusted as that directory is."""
    cwd = place.cwd
    if going := LEADING_CD.match(command):
        with suppress(ValueError, IndexError):
            there = cwd / os.path.expanduser(shlex.split(going[1])[-1])
            cwd = there if os.path.isdir(there) else cwd
    return "high" if sandboxed and is_within(os.path.realpath(cwd), str(place.workspace)) else "medium"


@lru_cache(maxsize=8)
def _folders(home: str, temp: str, grants: tuple[str, ...]) -> tuple[Path, tuple[Path, ...]]:
    """Home, and the writable folders. A step asks for them several times, and making paths is slow."""
    granted = [os.path.expanduser(grant.removeprefix("write:")) for grant in grants if grant.startswith("write:")]
    return Path(home), tuple(map(Path, ("/tmp", "/var/tmp", temp, f"{home}/.cache", *granted)))
