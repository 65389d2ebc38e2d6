"""Textual's driver, made to outlive its terminal and to hear Escape sooner."""

import codecs
import io
import os
import select
from contextlib import suppress
from typing import Any

from textual import constants, events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

ESCAPE = "\x1b"
LONE_ESCAPE_SECONDS = constants.ESCAPE_DELAY if "ESCDELAY" in os.environ else 0.02
"""For the rest of a sequence, tmux waits 10 ms and Neovim 50. Over a bad link, ESCDELAY gives more."""
TICK_SECONDS = 0.1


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
        self.lent = False
        self._file = io.TextIOWrapper(io.BufferedWriter(_Terminal(), 1 << 16), encoding="utf-8", errors="replace")

    def write(self, data: str) -> None:
        """While an editor has the terminal, the agent goes on, and nothing takes what is drawn off the queue."""
        if not self.lent:
            super().write(data)

    def flush(self) -> None:
        if not self.lent:
            super().flush()

    def suspend_application_mode(self) -> None:
        if not self.lent:
            super().suspend_application_mode()
            self.lent = True

    def resume_application_mode(self) -> None:
        """A hang-up comes with a SIGCONT, at which Textual would start its threads again and never end the first."""
        if not (self._key_thread and self._key_thread.is_alive()):
            self.lent = False
            super().resume_application_mode()

    def run_input_thread(self) -> None:
        """Textual's takes up to 0.2 s over an Escape. Ours is quick with one that came alone, and only with that:
        a sequence that a slow link cut anywhere else keeps all of Textual's patience."""
        parser = XTermParser(self._debug)
        decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        while not self.exit_event.is_set():
            text = decode(os.read(self.fileno, 4096)) if self._input_within(TICK_SECONDS) else ""
            if text == ESCAPE and not self._input_within(LONE_ESCAPE_SECONDS):
                self.process_message(events.Key("escape", ESCAPE))
                continue
            for message in [*(parser.feed(text) if text else ()), *parser.tick()]:
                self.process_message(message)

    def _input_within(self, seconds: float) -> bool:
        return bool(select.select([self.fileno], [], [], seconds)[0])
