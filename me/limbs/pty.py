"""A process on a pseudo-terminal, read by a thread of its own."""

import asyncio
import fcntl
import io
import os
import secrets
import select
import signal
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from me.errors import Problem
from me.limbs.launch import Launch
from me.limbs.processes import end_family
from me.store.lifeline import Lifeline

BATCH_BYTES = 128 << 10
BATCH_SECONDS = 0.02
GUSH_BYTES = 1024
GUSH_PAUSE = 0.0003
RESET_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGTSTP, signal.SIGTTIN)


class Pty:
    """`on_output` and `on_exit` are called on the reader's thread."""

    def __init__(
        self,
        launch: Launch,
        size: tuple[int, int],
        on_output: Callable[[bytes], None],
        on_exit: Callable[[int], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_output = on_output
        self._on_exit = on_exit
        self._unsent = bytearray()
        self._handling = False
        self._tag = secrets.token_hex(8)
        # We hold the program's side open too: the end is told by its pid, since a background child prevents an EOF.
        self.master, self.slave = os.openpty()
        self.closed = False
        self.resize(*size)
        self._lifeline = Lifeline()
        try:
            self._process = subprocess.Popen(
                launch.argv,
                cwd=launch.cwd,
                env={**launch.env, "ME_PANE": self._tag if launch.ends_strays else ""},
                preexec_fn=self._enter_terminal,
                stdin=self.slave,
                stdout=self.slave,
                stderr=self.slave,
            )
        except OSError as error:
            self._lifeline.release()
            os.close(self.master)
            os.close(self.slave)
            raise Problem(f"{launch.argv[0]} could not start in {launch.cwd}: {error.strerror}.") from None
        self.pid = self._process.pid
        os.set_blocking(self.master, False)
        self._output, self._buffer = io.FileIO(self.master, closefd=False), bytearray(BATCH_BYTES)
        self._exited, self._exiting = os.pipe()
        self._reader = threading.Thread(target=self._read, name="pty-reader", daemon=True)

    def start_reading(self) -> None:
        threading.Thread(target=self._await_exit, name="pty-waiter", daemon=True).start()
        self._reader.start()

    def write(self, data: bytes) -> None:
        if not self.closed:
            self._unsent += data
            self._send()

    def resize(self, columns: int, rows: int) -> None:
        if not self.closed:
            fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def foreground_group(self) -> int:
        return os.tcgetpgrp(self.master)

    def line_discipline(self) -> tuple[bool, bool]:
        """Whether input is edited a line at a time by the kernel, and whether it is echoed."""
        flags = termios.tcgetattr(self.master)[3]
        return bool(flags & termios.ICANON), bool(flags & termios.ECHO)

    def in_transit(self) -> bool:
        """Whether output has been written that `on_output` has not dealt with, or input that nobody has read."""
        return bool(select.select([self.master, self.slave], [], [], 0)[0] or self._handling or self._unsent)

    async def close(self) -> None:
        """End the process and all that it started."""
        if self.closed:
            return
        self.closed = True
        self._loop.remove_writer(self.master)
        await asyncio.shield(asyncio.to_thread(self._tear_down))

    def _tear_down(self) -> None:
        end_family(self.pid, f"ME_PANE={self._tag}")
        self._reader.join(timeout=2)
        if not self._reader.is_alive():
            for descriptor in (self.master, self.slave, self._exited):
                os.close(descriptor)

    def _enter_terminal(self) -> None:
        """Runs in the child. Under nohup, or as a background job, it would inherit signals that are ignored."""
        os.setsid()
        self._lifeline.tie()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for number in RESET_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])

    def _send(self) -> None:
        with suppress(BlockingIOError):
            del self._unsent[: os.write(self.master, self._unsent)]
        if self._unsent:
            self._loop.add_writer(self.master, self._send)
        else:
            self._loop.remove_writer(self.master)

    def _await_exit(self) -> None:
        self._process.wait()
        os.close(self._exiting)

    def _read(self) -> None:
        while True:
            ready, _, _ = select.select([self.master, self._exited], [], [])
            self._handling = True
            self._lifeline.release()
            if batch := self._batch():
                self._on_output(batch)
            self._handling = False
            if self._exited in ready:
                self._on_exit(self._process.returncode)
                return

    def _batch(self) -> bytes:
        """A pty gives 4 KB a read, and whatever handles it costs less in larger pieces. So a gush gets a moment to
        go on, which a key's echo or a prompt never waits for."""
        batch, size, deadline = memoryview(self._buffer), 0, time.monotonic() + BATCH_SECONDS
        while True:
            before = size
            with suppress(OSError):
                while size < BATCH_BYTES and (count := self._output.readinto(batch[size:])):
                    size += count
            if size - before < GUSH_BYTES or size == BATCH_BYTES or time.monotonic() > deadline:
                return bytes(batch[:size])
            time.sleep(GUSH_PAUSE)
