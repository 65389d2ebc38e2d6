"""Runs a program in a pty as a person would, and reads its screen."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

from me.limbs.screen.engines import open_screen
from me.limbs.screen.input import encode_key

BIN = Path(sys.executable).parent


class Person:
    def __init__(self, argv, cwd, env=None, size=(140, 40)):
        self.master, self.slave = os.openpty()
        self.screen = open_screen(*size)
        self.resize(*size)
        self.settings_before = termios.tcgetattr(self.slave)
        env = {**(os.environ if env is None else env), "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.process = self.start(argv, cwd, env)

    def start(self, argv, cwd, env):
        return subprocess.Popen(argv, cwd=cwd, env=env, preexec_fn=lambda: os.login_tty(self.slave))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.wait_for(lambda: self.process.poll() is not None, 10)
        finally:
            self.process.kill()
            self.process.wait()
            self.close_window()

    @property
    def text(self):
        return "\n".join(self.screen.text(row) for row in range(self.screen.size[1]))

    def resize(self, columns, rows):
        self.screen.resize(columns, rows)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.master, text.replace("\n", "\r").encode())

    def press(self, *keys):
        os.write(self.master, b"".join(encode_key(key, self.screen.modes) for key in keys))

    def look(self, seconds):
        """Take in what the program draws, waiting at most this long for it to draw something."""
        if select.select([] if self.master is None else [self.master], [], [], seconds)[0]:
            os.write(self.master, self.screen.feed(os.read(self.master, 1 << 16)))

    def wait_for(self, condition, seconds=40):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain; the screen shows:\n{self.text}"
            self.look(0.02)

    def see(self, text, seconds=40):
        self.wait_for(lambda: text in self.text, seconds)

    def wait_for_exit(self):
        self.wait_for(lambda: self.process.poll() is not None)
        self.look(0)
        return self.process.returncode

    def close_window(self):
        for descriptor in (self.master, self.slave) if self.master is not None else ():
            with suppress(OSError):
                os.close(descriptor)
        self.master = None
