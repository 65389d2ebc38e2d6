"""Each agent's requests, and the background work."""

import socket
import threading
from pathlib import Path
from typing import Any

from me.memory.helper.damage import healing
from me.memory.helper.meaning import Meaning
from me.memory.helper.service import Service
from me.store.helper_server import LOOK_SECONDS, HelperServer
from me.store.home import Home


class Server(HelperServer):
    def __init__(self) -> None:
        super().__init__()
        self._meaning = Meaning(self.folder, Home(self.folder.parent).settings)
        self._services: dict[str, Service] = {}
        self._opening = threading.Lock()

    def wanted(self) -> bool:
        """A download is seen through, or a user of short runs would never get the model."""
        return super().wanted() or self._meaning.downloading

    def answer(self, request: list[Any], connection: socket.socket) -> object:
        agent, method, arguments = request
        with healing(self.folder):
            with self._opening:
                if agent not in self._services:
                    self._services[agent] = Service(self.folder, Path(agent), self._meaning)
            return getattr(self._services[agent], method)(**arguments)

    def work(self) -> None:
        while True:
            self._meaning.work_waiting.clear()
            try:
                with healing(self.folder):
                    busy = [service.work() for service in list(self._services.values())]
            except Exception as error:
                self._meaning.fail(error)
                busy = []
            if not any(busy):
                self._meaning.work_waiting.wait(LOOK_SECONDS)
