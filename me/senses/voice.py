"""Puts words into a file, a FIFO or a command."""

import errno
import os
import select
import stat
import subprocess
from collections.abc import Sequence
from pathlib import Path

from me.errors import Problem
from me.text import one_line

FIFO_SECONDS = 2.0
COMMAND_SECONDS = 120.0


def append(path: Path, words: str) -> None:
    """Blocks, but not for ever on a FIFO that nobody reads."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK | os.O_NOFOLLOW, 0o600)
    except OSError as error:
        raise Problem(f"nothing is reading {path}" if error.errno == errno.ENXIO else str(error)) from None
    try:
        if not (stat.S_ISREG(mode := os.fstat(descriptor).st_mode) or stat.S_ISFIFO(mode)):
            raise Problem(f"{path} is neither a file nor a FIFO")
        data = f"{words}\n".encode(errors="replace")
        while data:
            if not select.select([], [descriptor], [], FIFO_SECONDS)[1]:
                raise Problem(f"whatever reads {path} has stopped")
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def pipe(argv: Sequence[str], env: dict[str, str], cwd: Path, words: str) -> None:
    """Blocks. The words are the command's input, and never part of its command line."""
    try:
        done = subprocess.run(
            argv,
            input=f"{words}\n",
            env=env,
            cwd=cwd,
            timeout=COMMAND_SECONDS,
            errors="replace",
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise Problem(f"the command took over {COMMAND_SECONDS:.0f} s") from None
    if done.returncode:
        raise Problem(f"the command ended with status {done.returncode}: {one_line(done.stderr, 200)}")
