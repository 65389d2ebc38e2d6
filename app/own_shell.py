"""Runs one command as the operator: unconfined, with their environment, and without a terminal."""

import asyncio
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

from me.limbs.plain import plain

KEPT_AT_EACH_END = 256 << 10
GLIMPSE_BYTES = 4_000
GRACE_SECONDS = 1.0


class ShellRun:
    def __init__(self) -> None:
        self._output = bytearray()
        self._left_out = 0
        self._stopping = asyncio.Event()

    @property
    def latest(self) -> str:
        """Whole lines only at the start, so that no secret is cut in two before it is masked."""
        tail = bytes(self._output[-GLIMPSE_BYTES:])
        return plain(tail.partition(b"\n")[2] if len(self._output) > GLIMPSE_BYTES else tail)

    def output(self) -> str:
        """Blocks."""
        data = bytes(self._output)
        if self._left_out:
            head, tail = data[:KEPT_AT_EACH_END].rsplit(None, 1), data[KEPT_AT_EACH_END:].split(None, 1)
            data = b"\n".join([*head[:1], f"[… {self._left_out:,} bytes left out …]".encode(), *tail[-1:]])
        return plain(data)

    def stop(self) -> None:
        self._stopping.set()

    async def run(self, shell: str, command: str, folder: Path, changed: Callable[[], None]) -> str:
        """How it ended. Stopping or cancelling it ends all that it started."""
        process = await asyncio.create_subprocess_exec(
            shell, "-c", command, cwd=folder, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True
        )
        ending = asyncio.create_task(self._follow(process, changed))
        stopping = asyncio.create_task(self._stopping.wait())
        try:
            await asyncio.wait((ending, stopping), return_when=asyncio.FIRST_COMPLETED)
            return f"exit {ending.result()}" if ending.done() else "stopped"
        finally:
            stopping.cancel()
            for number in (signal.SIGTERM, signal.SIGKILL):
                if not ending.done():
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, number)
                    await asyncio.wait([ending], timeout=GRACE_SECONDS)
            ending.cancel()

    async def _follow(self, process: asyncio.subprocess.Process, changed: Callable[[], None]) -> int:
        assert process.stdout
        while data := await process.stdout.read(1 << 16):
            self._output += data
            if (excess := len(self._output) - 2 * KEPT_AT_EACH_END) > 0:
                del self._output[KEPT_AT_EACH_END : KEPT_AT_EACH_END + excess]
                self._left_out += excess
            changed()
        return await process.wait()
