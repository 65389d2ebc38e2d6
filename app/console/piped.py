"""What is piped to `me run`."""

import io
import select
import sys
import threading

from me.app.flags import aside
from me.errors import Problem

FIRST_BYTE_SECONDS = 3.0
MOST_BYTES = 10_000_000


def read_piped(*, patient: bool) -> str:
    """A parent often leaves its child a pipe that it never writes to, so silence ends the wait."""
    if sys.stdin is None or (sys.stdin.isatty() and not patient):
        return ""
    if not patient and not _speaks():
        aside(f"me: nothing came on stdin in {FIRST_BYTE_SECONDS:.0f} s; going on without. Add - to wait for it.")
        return ""
    reminder = threading.Timer(FIRST_BYTE_SECONDS, aside, ["me: waiting for the end of stdin."])
    reminder.start()
    try:
        data = sys.stdin.buffer.read(MOST_BYTES + 1)
    except OSError:  # nohup leaves a stdin that cannot be read
        return ""
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        reminder.cancel()
    if len(data) > MOST_BYTES:
        raise Problem(f"Over {MOST_BYTES // 10**6} MB came on stdin. Save it to a file, and name that in the task.")
    if b"\0" in data:
        raise Problem("What came on stdin is not UTF-8 text. Save it to a file, and name that in the task.")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _speaks() -> bool:
    try:
        return bool(select.select([sys.stdin], [], [], FIRST_BYTE_SECONDS)[0])
    except io.UnsupportedOperation:  # a stream in memory
        return True
