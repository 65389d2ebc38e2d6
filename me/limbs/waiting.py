"""Tells whether the program in a pane is waiting for input."""

import os
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

PROC = Path("/proc")
DEV_TTY = os.makedev(5, 0)
# System call numbers: the reads, and the select, poll and epoll families.
READS, POLLS = {
    "x86_64": ({0, 19}, {7, 23, 232, 270, 271, 281, 441}),
    "aarch64": ({63, 65}, {22, 72, 73, 441}),
}.get(platform.machine(), (set(), set()))

QUESTION = re.compile(r"[:?>\])$#%]\s*$")
PASSWORD = re.compile(
    r"(?:\b(?:password|passphrase|passcode|passwort|contraseña|mot de passe|pin|(?:verification|one-time) code)\b"
    r"[^\n]{0,120}[:：?])\s*$",
    re.IGNORECASE,
)


class Stance(Enum):
    READS_TERMINAL = auto()
    LISTENS = auto()
    """It waits for any of several things, and the terminal may be one."""
    BUSY = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Signs:
    stance: Stance
    line_mode: bool
    echoes: bool
    full_screen: bool
    before_cursor: str
    relayed: bool
    """It runs behind ssh, whose own stance and terminal modes say nothing of it."""

    @property
    def asks_for_password(self) -> bool:
        """ssh and sudo keep our terminal raw, so a prompt behind them shows only on the screen."""
        if self.echoes or self.stance is Stance.BUSY or self.full_screen:
            return False
        if self.line_mode:
            return self.stance is Stance.READS_TERMINAL or bool(QUESTION.search(self.before_cursor))
        typed_at_a_prompt = re.search(r"(>>>|\.\.\.|[$#%>]) ", self.before_cursor)
        return bool(PASSWORD.search(self.before_cursor)) and not typed_at_a_prompt

    def patience(self) -> float | None:
        """The seconds of silence after which these signs mean waiting. The weaker they are, the more it takes."""
        if self.stance is Stance.READS_TERMINAL:
            return 0.008
        if self.stance is Stance.BUSY:
            return None
        if self.line_mode or (self.relayed and not self.full_screen):
            return 0.4 if QUESTION.search(self.before_cursor) else None
        if self.full_screen or self.before_cursor:
            return 0.02 if self.stance is Stance.LISTENS else 0.06
        return 2.0


def family_of(leader: int) -> list[int]:
    """A process and its descendants, parents first. Without /proc, only itself."""
    family = [leader]
    for pid in family:
        with suppress(OSError):
            for task in os.listdir(f"{PROC}/{pid}/task"):
                family += map(int, _read(f"{PROC}/{pid}/task/{task}/children").split())
    return family


def foreground(leader: int, group: int) -> list[int]:
    return [pid for pid in family_of(leader) if _group_of(pid) == group] or [group]


def stance(pids: list[int], terminal: int) -> Stance:
    """What these processes are blocked on. macOS has no /proc, and sudo denies the look."""
    seen: set[Stance] = set()
    for pid in pids:
        try:
            for task in os.listdir(f"{PROC}/{pid}/task"):
                call, *arguments = _read(f"{PROC}/{pid}/task/{task}/syscall").split()
                if call == "running":
                    return Stance.BUSY
                if int(call) in READS and _is_terminal(pid, int(arguments[0], 16), terminal):
                    # A side thread that forwards input, as build tools have, reads all the time.
                    seen.add(Stance.READS_TERMINAL if int(task) == pid else Stance.LISTENS)
                elif int(call) in POLLS:
                    seen.add(Stance.LISTENS)
        except (OSError, ValueError):
            seen.add(Stance.UNKNOWN)
    if not READS:
        return Stance.UNKNOWN
    return next((it for it in (Stance.READS_TERMINAL, Stance.LISTENS, Stance.UNKNOWN) if it in seen), Stance.BUSY)


def _read(path: str) -> str:
    with open(path) as file:
        return file.read()


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def _is_terminal(pid: int, descriptor: int, terminal: int) -> bool:
    return os.stat(f"{PROC}/{pid}/fd/{descriptor}").st_rdev in (os.fstat(terminal).st_rdev, DEV_TTY)
