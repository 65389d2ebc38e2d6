"""Textual's driver, made to outlive its terminal."""

import io
import os
from contextlib import suppress
from typing import Any

from textual.drivers.linux_driver import LinuxDriver


class _Terminal(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with suppress(OSError):
            return os.write(2, data)
        return len(data)


class ForgivingDriver(LinuxDriver):
    """When the terminal is closed, a failed write would kill Textual's writer thread, and the app would then block
    on that thread's queue for ever, with nothing saved and every pane still running."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._file = io.TextIOWrapper(io.BufferedWriter(_Terminal(), 1 << 16), encoding="utf-8", errors="replace")
