"""Confinement by bubblewrap: the machine mounted read-only, with a mount on top for each rule."""

import glob
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from me.boundary.sandbox.landlock import temp_variables
from me.boundary.sandbox.places import GPU_DEVICES, NPM_SETTINGS
from me.boundary.sandbox.policy import CHANGEABLE, VISIBLE, Access, Policy, Rules, access_at
from me.boundary.sandbox.scripts import script
from me.errors import Problem

# bubblewrap takes 9,000 arguments, three or so for each mount.
MAX_MOUNTS = 2000
# In a user namespace root's files seem to be nobody's, and ssh will not start if it includes such a file.
_SSH_INCLUDES = "/etc/ssh/ssh_config.d"

_ROOT = Path("/")


class Mount(NamedTuple):
    path: Path
    # A pin binds a folder onto itself, so that it cannot be renamed away with what is guarded inside it.
    kind: Literal["write", "reveal", "pin", "read", "hidden", "private"]


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    # Root needs no user namespace, and without one it can still work in a folder that belongs to someone else.
    as_root: bool
    hides_abstract_sockets: bool
    name: str = "bubblewrap"

    @property
    def limits(self) -> str:
        gap = "" if self.hides_abstract_sockets else " or hide abstract sockets such as X11's"
        return f"cannot limit the network outside plan mode{gap}"

    def isolation(self, root: str = "--ro-bind") -> list[str]:
        """The part of the command that is the same for every policy."""
        file_powers = ["--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_CHOWN", "--cap-add", "CAP_FOWNER"]
        return [
            *(self.program, "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
            *(file_powers if self.as_root else ["--unshare-user"]),
            *(root, "/", "/", "--dev", "/dev", "--proc", "/proc"),
        ]

    def wrap(self, argv: Sequence[str], policy: Policy, cwd: Path) -> list[str]:
        mounts = _plan(policy)
        if len(mounts) > MAX_MOUNTS:
            raise Problem(f"{policy.workspace} needs over {MAX_MOUNTS} mounts to confine. Start in a project's folder.")
        command = self.isolation("--bind" if policy.rules.get(_ROOT) in CHANGEABLE else "--ro-bind")
        for device in (device for pattern in GPU_DEVICES for device in glob.glob(pattern)):
            command += ["--dev-bind", device, device]
        if not self.as_root and os.path.isdir(_SSH_INCLUDES):
            command += ["--tmpfs", _SSH_INCLUDES]
        for mount in mounts:
            if mount.path != _ROOT:
                command += _arguments(mount)
        for path, kind in mounts:  # last, as what lies inside needs its mount point made first
            if kind == "hidden" and os.path.isdir(path):
                command += ["--remount-ro", str(path)]
        for name, value in {**policy.environment, **(temp_variables(policy) if policy.read_only else {})}.items():
            command += ["--setenv", name, value]
        if policy.read_only:
            command.append("--unshare-net")
        elif self.hides_abstract_sockets and policy.allows(sys.executable, "read") and policy.allows(__file__, "read"):
            argv = [*script("launcher.py"), "--", *argv]
        return [*command, "--chdir", str(cwd), "--", *argv]

    def tighten(self, pid: int, policy: Policy) -> bool:
        import psutil

        try:
            inside = psutil.Process(pid).children()[0].pid
            table = Path(f"/proc/{inside}/mountinfo").read_bytes()
        except (psutil.Error, IndexError, OSError):
            return False
        mounted = {Path(_unescape(row.split(b" ")[4])) for row in table.splitlines()}
        missing = [
            f"{kind}={path}"
            for path, kind in _plan(policy)
            if path not in mounted and kind not in ("write", "reveal") and not _may_be_own_socket(policy, path)
        ]
        command = [*script("remount.py"), str(inside), *missing]
        return not missing or subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0


def _unescape(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), field))


def _may_be_own_socket(policy: Policy, path: Path) -> bool:
    return policy.rules.get(path) is Access.SOCKET and access_at(policy.rules, path.parent) in CHANGEABLE


def _plan(policy: Policy) -> list[Mount]:
    """The mounts that change anything, outermost first. None is made for a missing path, which it would create."""
    mounts: list[Mount] = []
    mounted: Rules = {Path("/dev"): Access.PRIVATE}
    for path in sorted(filter(os.path.exists, policy.rules)):
        access, around = policy.rules[path], access_at(mounted, path)
        is_open = access in CHANGEABLE
        if is_open:
            changes_nothing = os.path.islink(path) or (around in CHANGEABLE and path != policy.workspace)
        elif access is Access.READ:
            changes_nothing = around is Access.READ
        else:
            changes_nothing = around not in VISIBLE and path != policy.scratch
        if changes_nothing:
            continue
        if around in CHANGEABLE and access in (Access.READ, Access.HIDDEN, Access.WRITE):
            for folder in reversed(path.parents):
                if folder not in mounted and access_at(mounted, folder) in CHANGEABLE:
                    mounted[folder] = around
                    mounts.append(Mount(folder, "pin"))
        mounted[path] = access
        if is_open:
            mounts.append(Mount(path, "write"))
        elif access is Access.READ:
            mounts.append(Mount(path, "read" if around in CHANGEABLE else "reveal"))
        else:
            mounts.append(Mount(path, "hidden" if access is Access.HIDDEN else "private"))
    # A pin binds the folder as it is outside, so it must come before every mount inside it.
    return sorted(mounts)


def _arguments(mount: Mount) -> list[str]:
    path = str(mount.path)
    if mount.kind in ("write", "pin"):
        return ["--dev-bind-try" if path.startswith("/dev/") else "--bind-try", path, path]
    if mount.kind in ("read", "reveal"):
        return ["--ro-bind-try", path, path]
    if os.path.isdir(path):
        return ["--perms", "0700", "--tmpfs", path]
    # Yarn stops at settings that it may not open, so those read as empty. Any other file refuses to open.
    return ["--dev-bind" if mount.path.name in NPM_SETTINGS else "--ro-bind", "/dev/null", path]
