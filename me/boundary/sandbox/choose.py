"""The sandbox interface, and the best sandbox that works on this machine."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from me.boundary.sandbox import launcher
from me.boundary.sandbox.bubblewrap import Bubblewrap
from me.boundary.sandbox.landlock import Landlock
from me.boundary.sandbox.policy import Policy
from me.boundary.sandbox.scripts import script
from me.errors import Problem

Preference = Literal["auto", "bubblewrap", "landlock", "none"]
PROBE_SECONDS = 5


class Sandbox(Protocol):
    @property
    def name(self) -> str:
        """For the header. "none" when nothing confines."""

    @property
    def limits(self) -> str:
        """What it cannot do, in a phrase."""

    def wrap(self, argv: Sequence[str], policy: Policy, cwd: Path) -> list[str]:
        """The command that runs `argv` confined. It may die with the thread that starts it."""

    def tighten(self, pid: int, policy: Policy) -> bool:
        """Guard what has appeared or been replaced since the wrapped command `pid` started, by a fresh policy.

        It never widens. False means that the process must be replaced to be safe.
        """


@dataclass(frozen=True)
class NoSandbox:
    name: str = "none"
    limits: str = "confines nothing: programs can read and change all that you can"

    def wrap(self, argv: Sequence[str], policy: Policy, cwd: Path) -> list[str]:
        return list(argv)

    def tighten(self, pid: int, policy: Policy) -> bool:
        return True


class Choice(NamedTuple):
    sandbox: Sandbox
    # Why no better sandbox was to be had, and how to get one. Empty when the operator has what they asked for.
    shortfall: str


def choose_sandbox(preference: Preference = "auto") -> Choice:
    """Tries each for real. One that is asked for by name and does not work is a Problem, never a silent fallback."""
    probes = {"bubblewrap": _probe_bubblewrap, "landlock": _probe_landlock, "none": NoSandbox}
    if preference in probes:
        return Choice(probes[preference](), "")
    if preference != "auto":
        raise Problem(f"{preference!r} is not a sandbox. Use auto, {', '.join(probes)}.")
    if sys.platform != "linux":
        return Choice(NoSandbox(), "Only Linux has a sandbox. Run me-tui in a Linux container or virtual machine.")
    reasons: list[str] = []
    for probe in (_probe_bubblewrap, _probe_landlock):
        try:
            return Choice(probe(), " ".join(reasons))
        except Problem as problem:
            reasons.append(str(problem))
    return Choice(NoSandbox(), " ".join(reasons))


def _failure(command: list[str]) -> str:
    try:
        run = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_SECONDS, errors="replace", cwd="/"
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {PROBE_SECONDS} s"
    except OSError as error:
        return str(error)
    return (run.stderr.strip().rpartition("\n")[2] or f"exit status {run.returncode}") if run.returncode else ""


def _probe_bubblewrap() -> Sandbox:
    program = shutil.which("bwrap")
    if program is None:
        raise Problem("bubblewrap is not installed. Install the `bubblewrap` package with apt, dnf or pacman.")
    for as_root in (True, False) if os.geteuid() == 0 else (False,):
        sandbox = Bubblewrap(os.path.abspath(program), as_root, launcher.landlock_abi() >= launcher.ABI_SCOPES)
        failure = _failure(
            [*sandbox.isolation(), "--unshare-net", "--perms", "0700", "--tmpfs", "/tmp", "/bin/sh", "-c", ":"]
        )
        if not failure:
            return sandbox
    raise Problem(
        f"bubblewrap cannot start ({failure}). It needs version 0.5 and user namespaces: on Ubuntu, give {program} "
        "an AppArmor profile that allows `userns`; in a container, relax its seccomp and AppArmor profiles."
    )


def _probe_landlock() -> Sandbox:
    abi = launcher.landlock_abi()
    if abi < launcher.ABI_RENAME:
        raise Problem("Landlock is missing or too old. It needs Linux 5.19, with `landlock` in the `lsm=` boot option.")
    if failure := _failure([*script("launcher.py"), "files", "read=/", "--", "/bin/sh", "-c", ":"]):
        raise Problem(f"Landlock cannot start ({failure}). Install bubblewrap, or allow Landlock's system calls.")
    return Landlock(abi)
