"""The socket, the background work, and the end of the process."""

import dataclasses
import json
import os
import secrets
import socket
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from me.errors import Problem, describe
from me.memory.client import KEY, SOCKET
from me.memory.helper.damage import healing
from me.memory.helper.meaning import Meaning
from me.memory.helper.service import Service
from me.store.files import write_atomically
from me.store.home import Home

LINGER_SECONDS = 5.0
LOOK_SECONDS = 0.5
LONGEST_REQUEST = 8 << 20


class Server:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._key = secrets.token_hex(16)
        """Landlock can keep a pane from reading a file, but on most kernels not from connecting to a socket."""
        self._meaning = Meaning(folder, Home(folder.parent).settings)
        self._services: dict[str, Service] = {}
        self._opening = threading.Lock()
        self._users: set[socket.socket] = set()
        self._last_used = time.monotonic()

    def listen(self) -> None:
        write_atomically(self._folder / KEY, self._key.encode())
        Path(SOCKET).unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(SOCKET)
            listener.listen(128)
            listener.settimeout(LOOK_SECONDS)
            threading.Thread(target=self._work, daemon=True).start()
            while (self._folder / SOCKET).exists() and self._wanted():
                with suppress(TimeoutError):
                    connection = listener.accept()[0]
                    self._users.add(connection)
                    threading.Thread(target=self._attend, args=(connection,), daemon=True).start()
            Path(SOCKET).unlink(missing_ok=True)

    def _wanted(self) -> bool:
        """A download is seen through, or a user of short runs would never get the model."""
        if self._users or self._meaning.downloading:
            self._last_used = time.monotonic()
        return time.monotonic() - self._last_used < LINGER_SECONDS

    def _attend(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError, TypeError), connection.makefile("rb") as lines:
            key, agent, request, arguments = json.loads(lines.readline(LONGEST_REQUEST))
            if secrets.compare_digest(key, self._key):
                answer = json.dumps(self._answer(agent, request, arguments), default=dataclasses.asdict)
                connection.sendall(answer.encode() + b"\n")
                lines.read(1)
        self._last_used = time.monotonic()
        self._users.discard(connection)

    def _answer(self, agent: str, request: str, arguments: dict[str, object]) -> tuple[object, str]:
        try:
            with healing(self._folder):
                with self._opening:
                    if agent not in self._services:
                        self._services[agent] = Service(self._folder, Path(agent), self._meaning)
                return getattr(self._services[agent], request)(**arguments), ""
        except Exception as error:
            if not isinstance(error, Problem):
                traceback.print_exc()
            return None, describe(error)

    def _work(self) -> None:
        while True:
            self._meaning.work_waiting.clear()
            try:
                with healing(self._folder):
                    busy = [service.work() for service in list(self._services.values())]
            except Exception as error:
                self._meaning.fail(error)
                busy = []
            if not any(busy):
                self._meaning.work_waiting.wait(LOOK_SECONDS)


def serve(folder: Path) -> None:
    Server(folder).listen()
    os._exit(0)  # every write is a transaction, and native threads would hold up an orderly end
