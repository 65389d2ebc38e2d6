"""Runs a program, and ends it with all that it started once its parent is gone, however that went.

Run by path with `python -I -S`: standard library only. Usage: tether.py PARENT_PID PROGRAM ARGUMENT...
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

LOOK_SECONDS = 0.5
GRACE_SECONDS = 1.0


def _hold(parent: int, argv: list[str]) -> int:
    stop, ended = threading.Event(), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        child = subprocess.Popen(argv, process_group=0)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        return 127
    os.closerange(0, 2)  # the pipes are the program's alone, so that either end sees the other close

    def send(number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)

    def watch() -> None:
        while os.getppid() == parent and not stop.wait(LOOK_SECONDS):
            pass
        send(signal.SIGTERM)
        if not ended.wait(GRACE_SECONDS):
            send(signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    status = child.wait()
    ended.set()
    send(signal.SIGKILL)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(_hold(int(sys.argv[1]), sys.argv[2:]))
