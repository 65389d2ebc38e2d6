"""Confinement by Landlock, which can only allow whole trees: it has no way to deny a part of one."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from me.boundary.sandbox import launcher
from me.boundary.sandbox.places import GPU_DEVICES
from me.boundary.sandbox.policy import CHANGEABLE, VISIBLE, Access, Policy, access_at
from me.boundary.sandbox.scripts import script

_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts")


def temp_variables(policy: Policy) -> dict[str, str]:
    """zsh puts its heredocs at TMPPREFIX."""
    return {"TMPDIR": str(policy.scratch), "TMPPREFIX": str(policy.scratch / "zsh")}


@dataclass(frozen=True)
class Landlock:
    abi: int
    name: str = "landlock"

    @property
    def limits(self) -> str:
        gaps = {
            "protect git's hooks and settings": True,
            "stop chmod": True,
            "stop truncation": self.abi < launcher.ABI_TRUNCATE,
            "hide service sockets such as docker's": self.abi < launcher.ABI_SOCKETS,
            "keep plan mode fully offline": self.abi < launcher.ABI_UDP,
        }
        return "cannot " + " or ".join(gap for gap, applies in gaps.items() if applies)

    def wrap(self, argv: Sequence[str], policy: Policy, cwd: Path) -> list[str]:
        rules = {path: access for path, access in policy.rules.items() if path not in policy.git_guards}

        def having(*kinds: Access) -> list[Path]:
            return [path for path, access in rules.items() if access in kinds]

        # Sockets have a right of their own, so those in temp need not cost it its wholeness.
        private = [path for path in having(Access.PRIVATE) if access_at(rules, path.parent) not in CHANGEABLE]
        unreadable = [*having(Access.HIDDEN), *private, Path("/dev")]
        unwritable = [*unreadable, *(path for path in having(Access.READ) if rules.get(path.parent) != Access.PARENT)]
        devices = [Path("/dev", name) for name in (*_DEVICES, *(() if policy.read_only else ("shm",)))]
        devices += [Path(device) for pattern in GPU_DEVICES for device in glob.glob(pattern)]
        if not policy.read_only and any(path.is_relative_to("/dev/shm") for path in having(Access.HIDDEN)):
            devices.remove(Path("/dev/shm"))
        whole_parents = [path for path in having(Access.PARENT) if not _holds_any(path, unwritable)]
        own = [] if policy.read_only or policy.home.is_relative_to(policy.workspace) else [policy.workspace]
        allowed: dict[str, list[Path]] = {
            "list": [Path("/")],
            "read": [*_around([Path("/"), *having(*VISIBLE)], unreadable), *devices, policy.scratch],
            "write": [*_around(having(Access.WRITE), unwritable), *whole_parents, *devices, policy.scratch],
            "connect": [*own, *policy.opened, policy.scratch],
        }
        variables = {**policy.environment, **temp_variables(policy)}
        return [
            *script("launcher.py"),
            *("files", f"cwd={cwd}", *(["offline"] if policy.read_only else [])),
            *(f"env={name}={value}" for name, value in variables.items()),
            *(f"{right}={path}" for right, paths in allowed.items() for path in dict.fromkeys(paths)),
            *("--", *argv),
        ]

    def tighten(self, pid: int, policy: Policy) -> bool:
        """What appears later beside a hidden place was never allowed, so there is nothing to add."""
        return True


def _holds_any(folder: Path, paths: Iterable[Path]) -> bool:
    return any(folder in path.parents for path in paths)


def _around(roots: Iterable[Path], denied: Sequence[Path]) -> Iterator[Path]:
    """The largest trees under the roots that hold nothing denied."""
    stops = set(map(str, denied))
    split = {str(folder) for path in denied for folder in path.parents}
    pending = [str(root) for root in roots]
    seen = set()
    while pending:
        path = pending.pop()
        if path in stops or path in seen:
            continue
        seen.add(path)
        if path in split:
            with suppress(OSError):
                pending += [os.path.join(path, name) for name in os.listdir(path)]
        else:
            yield Path(path)
