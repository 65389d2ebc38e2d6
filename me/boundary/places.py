"""Where an action would happen, and how far that place is trusted."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from me.boundary.judge.verdict import Place

Trust = Literal["high", "medium", "low"]
LEADING_CD = re.compile(r"\s*cd\s+([^;&|$`\n]+?)[ \t]*(?:&&|;|\n)")


def local_place(workspace: Path, cwd: Path, env: Mapping[str, str], me_home: Path, grants: Iterable[str]) -> Place:
    home = Path.home()
    granted = [Path(grant.removeprefix("write:")).expanduser() for grant in grants if grant.startswith("write:")]
    writable = (Path("/tmp"), Path("/var/tmp"), Path(tempfile.gettempdir()), home / ".cache", *granted)
    return Place(workspace, cwd, home, env, writable, (me_home,))


def trust_at(place: Place, *, sandboxed: bool, command: str = "") -> Trust:
    """A command that opens by changing directory is trusted as that directory is."""
    cwd = place.cwd
    if going := LEADING_CD.match(command):
        with suppress(ValueError, IndexError):
            there = cwd / os.path.expanduser(shlex.split(going[1])[-1])
            cwd = there if os.path.isdir(there) else cwd
    return "high" if sandboxed and Path(os.path.realpath(cwd)).is_relative_to(place.workspace) else "medium"
