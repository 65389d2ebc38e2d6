"""Which shell a pane runs, and with what command line and environment."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from me.errors import Problem

HOOKS = Path(__file__).resolve().parent / "hooks"
SHELLS = ("bash", "zsh")
# Ours, or about the terminal that the cockpit runs in, which is not the one that the pane's programs see.
NOT_INHERITED = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "MAKEFLAGS", "MAKELEVEL", "MFLAGS"),
    *("COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "KITTY_WINDOW_ID"),
)


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    env: Mapping[str, str]
    cwd: Path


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


def launch_shell(shell: str, cwd: Path, nonce: str) -> Launch:
    env = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
    env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "PWD": str(cwd), "ME_NONCE": nonce}
    if Path(shell).name == "zsh":
        return Launch((shell, "-i"), env | {"ZDOTDIR": str(HOOKS), "ME_ZDOTDIR": env.get("ZDOTDIR", "")}, cwd)
    return Launch((shell, "--rcfile", str(HOOKS / "bashrc.bash"), "-i"), env, cwd)
