"""Finding and ending the processes of a pane."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

GRACE_SECONDS = 0.5
GONE = (psutil.Error, ProcessLookupError, PermissionError)


def command_line(pid: int) -> list[str]:
    try:
        return psutil.Process(pid).cmdline()
    except GONE:
        return []


def directory_of(pid: int) -> Path | None:
    try:
        return Path(psutil.Process(pid).cwd())
    except GONE:
        return None


def end_family(leader: int, tag: str) -> None:
    """Hang up on a session, and kill what stays. The tag in its environment gives away a process that left it."""
    strangers: set[int] = set()
    for number in (signal.SIGHUP, signal.SIGKILL):
        pids = set(psutil.pids()) - strangers
        family = _family(pids, leader, tag)
        strangers |= pids - {process.pid for process in family}
        for process in family:
            with suppress(*GONE):
                process.send_signal(number)
                process.resume()
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_lives, family)) and time.monotonic() < deadline:
            time.sleep(0.005)


def _family(pids: set[int], leader: int, tag: str) -> list[psutil.Process]:
    name, _, value = tag.partition("=")
    family = []
    for pid in sorted(pids):
        with suppress(*GONE):
            if session := os.getsid(pid):  # the kernel's own threads, which are most, have none
                process = psutil.Process(pid)
                if session == leader or process.environ().get(name) == value:
                    family.append(process)
    return family


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except GONE:
        return False


def bytes_written(pids: list[int]) -> int | None:
    """To storage, by these processes and the children that they have reaped. None where that cannot be told."""
    try:
        return sum(int(psutil.Process(pid).io_counters().write_bytes) for pid in pids)
    except (*GONE, AttributeError, ValueError):
        return None
