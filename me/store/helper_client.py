"""The way to a helper process, which is started when it is not there. `helper_server` is the other end."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.store.files import encode_json, private_folder
from me.store.spawning import plain_environment, python

SOCKET, KEY, LOG = "socket", "key", "helper.log"
START_SECONDS, RESTART_SECONDS, LOOKS_A_SECOND = 20, 3, 50
DYING_SECONDS = 0.2
"""A process that was killed hangs up before it stops taking connections, which would use up an attempt."""
LONGEST_ANSWER = 64 << 20


class HelperDown(Exception):
    """The process gives no answer. The message is a predicate: "keeps ending" or "does not start"."""


class Helper:
    """One user of the process that `module` runs in `folder`."""

    def __init__(self, module: str, folder: Path, attempts: int) -> None:
        self.log = folder / LOG
        self._module = module
        self._folder = folder
        self._attempts = attempts
        self._starting: asyncio.Task[None] | None = None
        self._last: asyncio.StreamWriter | None = None
        """Stays open, which tells the helper that it still has a user."""

    async def ask(self, *request: object) -> Any:
        """Each request has a connection of its own, and cancelling hangs it up."""
        for _ in range(self._attempts):
            reader, writer = await self._reach()
            try:
                key = (self._folder / KEY).read_text(errors="replace")
                writer.write(encode_json([key, *request]) + b"\n")
                line = await reader.readline()
            except (ConnectionError, FileNotFoundError):
                line = b""
            except asyncio.CancelledError:
                writer.close()
                raise
            self.close()
            self._last = writer
            if line.endswith(b"\n"):
                answer, problem = json.loads(line)
                if problem:
                    raise Problem(problem)
                return answer
            await asyncio.sleep(DYING_SECONDS)
        raise HelperDown("keeps ending")

    def close(self) -> None:
        if self._last:
            self._last.close()

    async def _reach(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        with suppress(ConnectionError, FileNotFoundError):
            return await self._connect()
        for look in range(START_SECONDS * LOOKS_A_SECOND):
            # It may be killed while it starts. If it is only slow, the second process leaves by itself.
            if look % (RESTART_SECONDS * LOOKS_A_SECOND) == 0:
                if not self._starting or self._starting.done():
                    self._starting = asyncio.create_task(asyncio.to_thread(self._start))
                await asyncio.shield(self._starting)
            with suppress(ConnectionError, FileNotFoundError):
                return await self._connect()
            await asyncio.sleep(1 / LOOKS_A_SECOND)
        raise HelperDown("does not start")

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """A socket's path may have only 108 bytes, so on Linux it is reached through its open folder."""
        descriptor = os.open(self._folder, os.O_RDONLY)
        try:
            folder = Path(f"/proc/self/fd/{descriptor}") if sys.platform == "linux" else self._folder
            return await asyncio.open_unix_connection(folder / SOCKET, limit=LONGEST_ANSWER)
        finally:
            os.close(descriptor)

    def _start(self) -> None:
        """It detaches itself. It runs in its own folder because importing chromadb reads ./.env."""
        private_folder(self._folder).chmod(0o700)
        with self.log.open("ab") as log:
            subprocess.run(
                python(self._module),
                cwd=self._folder,
                env=plain_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o077,
            )
