"""The life of a helper process: one in a folder, serving a socket there, and gone soon after its last user."""

import dataclasses
import json
import os
import secrets
import socket
import threading
import time
import traceback
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from me.collector import collect_seldom
from me.errors import Problem, describe
from me.store.files import try_lock, write_atomically
from me.store.helper_client import KEY, SOCKET

SUCCESSION_SECONDS = 2.0
"""How long to wait for a helper that is on its way out."""
LINGER_SECONDS = 5.0
LOOK_SECONDS = 0.5
LONGEST_REQUEST = 8 << 20


def become_the_helper() -> bool:
    """Detach, and claim the current directory. False if another process has it."""
    collect_seldom()
    if os.fork():
        os._exit(0)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    lock = os.open("pid", os.O_RDWR | os.O_CREAT)
    deadline = time.monotonic() + SUCCESSION_SECONDS
    while not try_lock(lock):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    os.ftruncate(lock, 0)
    os.write(lock, str(os.getpid()).encode())
    return True


class HelperServer(ABC):
    def __init__(self) -> None:
        self.folder = Path.cwd()
        self._key = secrets.token_hex(16)
        """Landlock can keep a pane from reading a file, but on most kernels not from connecting to a socket."""
        self._users: set[socket.socket] = set()
        self._last_used = time.monotonic()

    @abstractmethod
    def answer(self, request: list[Any], connection: socket.socket) -> object:
        """On a thread of the request's own."""

    @abstractmethod
    def work(self) -> None:
        """On one thread, for as long as the process lives."""

    def wanted(self) -> bool:
        return bool(self._users)

    def serve(self) -> NoReturn:
        write_atomically(self.folder / KEY, self._key.encode())
        Path(SOCKET).unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(SOCKET)
            listener.listen(128)
            listener.settimeout(LOOK_SECONDS)
            threading.Thread(target=self.work, daemon=True).start()
            while (self.folder / SOCKET).exists() and self._staying():
                with suppress(TimeoutError):
                    connection = listener.accept()[0]
                    self._users.add(connection)
                    threading.Thread(target=self._attend, args=(connection,), daemon=True).start()
            Path(SOCKET).unlink(missing_ok=True)
        os._exit(0)  # every write is a transaction, and native threads would hold up an orderly end

    def _staying(self) -> bool:
        if self.wanted():
            self._last_used = time.monotonic()
        return time.monotonic() - self._last_used < LINGER_SECONDS

    def _attend(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError, TypeError), connection.makefile("rb") as lines:
            key, *request = json.loads(lines.readline(LONGEST_REQUEST))
            if secrets.compare_digest(key, self._key):
                reply = json.dumps(self._reply(request, connection), default=dataclasses.asdict)
                connection.sendall(reply.encode() + b"\n")
                lines.read(1)
        self._last_used = time.monotonic()
        self._users.discard(connection)

    def _reply(self, request: list[Any], connection: socket.socket) -> tuple[object, str]:
        try:
            return self.answer(request, connection), ""
        except Exception as error:
            if not isinstance(error, Problem):
                traceback.print_exc()
            return None, describe(error)
