"""Which shell a pane runs, and with what command line and environment."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from me.errors import Problem
from me.limbs.exports import ShellState

HOOKS = Path(__file__).resolve().parent / "hooks"
SHELLS = ("bash", "zsh")
# About `make run`, or about the terminal that the cockpit runs in, which is not the one that the pane's programs see.
NOT_INHERITED = (
    *("MAKEFLAGS", "MAKELEVEL", "MFLAGS"),
    *("COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "KITTY_WINDOW_ID"),
)
# A prompt can hold code, and the rest belong to the one shell.
NOT_CARRIED = re.compile(r"R?PS\d|R?PROMPT\w*|PWD|OLDPWD|SHLVL|ME_PANE|SHELLOPTS|BASHOPTS|BASH_ENV|ENV|_")


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    env: Mapping[str, str]
    cwd: Path
    terms: tuple[str, ...] = ()
    """What it was confined with, for whoever must tell later whether that still holds."""
    ends_strays: bool = True
    """Whether closing it also ends the processes that have left its session."""


Launcher = Callable[[Path, str], Launch]
"""From a directory and a nonce to a shell."""


def find_shell(chosen: str | None) -> str:
    if chosen:
        if Path(chosen).name in SHELLS and (found := shutil.which(chosen)):
            return found
        raise Problem(f"The shell setting is {chosen!r}. Name a bash or zsh that is installed.")
    # The bash that macOS ships is too old for bracketed paste.
    unfit = "/bin/bash" if sys.platform == "darwin" else None
    for name in (os.environ.get("SHELL", ""), *SHELLS):
        if Path(name).name in SHELLS and (found := shutil.which(name)) and found != unfit:
            return found
    raise Problem("Panes need bash 4.4 or later, or zsh, and neither is on the PATH. Install one.")


def inherited() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
    return env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}


def launch_plain(shell: str, cwd: Path, nonce: str) -> Launch:
    """As a new terminal window would, for the operator."""
    return Launch((shell, "-i"), inherited() | {"PWD": str(cwd)}, cwd, ends_strays=False)


def launch_shell(
    shell: str, cwd: Path, nonce: str, env: Mapping[str, str], *, carried: ShellState | None, lent: bool
) -> Launch:
    """`carried` is another shell's environment. The new shell sets it itself, since a sandbox's launcher, which runs
    unconfined, must never see variables that the agent chose. A `lent` shell reads no rc, and runs one command."""
    added = {"PWD": str(cwd), "ME_NONCE": nonce, "ME_LENT": "2" if lent else ""}
    if carried is not None:
        aliases = [f"alias -- {shlex.quote(f'{name}={text}')}" for name, text in carried.aliases.items()]
        added["ME_CARRIED"] = "\n".join(assignments(env, carried.variables, all_of_them=True) + aliases)
    if Path(shell).name == "zsh":
        return Launch((shell, "-i"), {**env, **added, "ZDOTDIR": str(HOOKS), "ME_ZDOTDIR": env.get("ZDOTDIR", "")}, cwd)
    return Launch((shell, "--rcfile", str(HOOKS / "bashrc.bash"), "-i"), {**env, **added}, cwd)


def assignments(old: Mapping[str, str], new: Mapping[str, str], *, all_of_them: bool) -> list[str]:
    """The commands that turn one environment into the other. An rc file in between calls for `all_of_them`."""
    changed = [name for name in new if _carries(name) and (all_of_them or old.get(name) != new[name])]
    gone = [f"unset {name}" for name in old.keys() - new.keys() if _carries(name)]
    return gone + [f"export {name}={shlex.quote(new[name])}" for name in changed]


def _carries(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not NOT_CARRIED.fullmatch(name)
