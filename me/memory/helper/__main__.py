"""Started by `client.Index`, in the folder of the indexes."""

import fcntl
import os
import time
from pathlib import Path

SUCCESSION_SECONDS = 2.0
"""How long to wait for a helper that is on its way out."""


def main() -> None:
    if os.fork():
        os._exit(0)
    os.environ.update(OPENBLAS_NUM_THREADS="1", HF_HUB_DISABLE_IMPLICIT_TOKEN="1", HF_HUB_DISABLE_TELEMETRY="1")
    lock = os.open("pid", os.O_RDWR | os.O_CREAT)
    deadline = time.monotonic() + SUCCESSION_SECONDS
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            if time.monotonic() > deadline:
                return
            time.sleep(0.02)
    os.ftruncate(lock, 0)
    os.write(lock, str(os.getpid()).encode())

    from me.memory.helper.server import serve

    serve(Path.cwd())


if __name__ == "__main__":
    main()
