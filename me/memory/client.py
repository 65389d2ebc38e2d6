"""The way to the helper process, which is started when it is not there."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.memory.schemas import Hit, Passage
from me.store.files import encode_json, private_folder

FOLDER, SOCKET, KEY, LOG = "index", "socket", "key", "helper.log"
PASSED_ON = re.compile(
    r"PATH|HOME|LANG|LC_\w+|TZ|TMPDIR|PYTHON(?:PATH|HOME|USERBASE)|LD_LIBRARY_PATH|XDG_CACHE_HOME|SSL_CERT_(?:FILE|DIR)"
    r"|HF_(?:HOME|ENDPOINT|HUB_(?:CACHE|OFFLINE|DISABLE_XET|\w+_TIMEOUT))|(?i:(?:https?|all|no)_proxy)"
)
ATTEMPTS = 4
"""One for a helper that was killed, one for each kind of damaged index, and one to succeed."""
START_SECONDS = 20
LONGEST_ANSWER = 64 << 20


def python(module: str) -> list[str]:
    """-P keeps the current directory off the import path."""
    return [sys.executable, "-P", "-m", module]


def plain_environment() -> dict[str, str]:
    """What a download needs, and no secret: not even a proxy's password."""
    return {
        name: value
        for name, value in os.environ.items()
        if PASSED_ON.fullmatch(name) and not re.search(r"(?:^|//)[^/]*@", value)
    }


class Index:
    """One agent's part of the helper. Each method of `helper.service.Service` is a request."""

    def __init__(self, home: Path, agent: Path) -> None:
        self._folder = home / FOLDER
        self._agent = agent
        self._last: asyncio.StreamWriter | None = None
        """Stays open, which tells the helper that it still has a user."""

    async def search(self, query: str, limit: int, **more: object) -> tuple[list[Hit], str]:
        """The hits, and what kept the search from being whole, if anything did."""
        hits, caveat = await self.ask("search", query=query, limit=limit, **more)
        return [Hit(**hit) for hit in hits], caveat

    async def search_library(self, query: str, limit: int, **more: object) -> tuple[list[Passage], str]:
        found, caveat = await self.ask("search_library", query=query, limit=limit, **more)
        return [Passage(**passage) for passage in found], caveat

    async def ask(self, request: str, /, **arguments: object) -> Any:
        for _ in range(ATTEMPTS):
            reader, writer = await self._reach()
            try:
                key = (self._folder / KEY).read_text(errors="replace")
                writer.write(encode_json([key, str(self._agent), request, arguments]) + b"\n")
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
        raise self._failure("keeps ending")

    def close(self) -> None:
        if self._last:
            self._last.close()

    async def _reach(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        with suppress(ConnectionError, FileNotFoundError):
            return await self._connect()
        await asyncio.to_thread(self._start)
        for _ in range(START_SECONDS * 50):
            with suppress(ConnectionError, FileNotFoundError):
                return await self._connect()
            await asyncio.sleep(0.02)
        raise self._failure("does not start")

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
        with (self._folder / LOG).open("ab") as log:
            subprocess.run(
                python("me.memory.helper"),
                cwd=self._folder,
                env=plain_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o077,
            )

    def _failure(self, what: str) -> Problem:
        return Problem(f"The memory index {what}. {self._folder / LOG} says why. Its folder is safe to delete.")
