"""Real `me` and `me-tui` processes that cost a fork each, one at a time."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.support.terminal import Person

PATIENCE_SECONDS = 60
CRASHES = ("Traceback", "A fault in me-tui itself", "never retrieved")
HELPERS = ("me.memory.helper", "me.cortex.local.helper")


def assert_no_crash(text):
    for sign in CRASHES:
        if sign in text:
            pytest.fail(text[text.index(sign) :])


class Forked:
    """As much of a Popen as the tests need."""

    def __init__(self, answers, output):
        self._answers, self._output, self.returncode = answers, output, None
        self.pid = int(answers.readline())

    @property
    def output(self):
        return self._output.read_text(errors="replace")

    def poll(self, seconds=0):
        if self.returncode is None and select.select([self._answers], [], [], seconds)[0]:
            self.returncode = int(self._answers.readline())
        return self.returncode

    def wait(self):
        assert self.poll(PATIENCE_SECONDS) is not None, "It hangs."
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class Seated(Person):
    """Nothing that was ever drawn may tell of a crash."""

    def __init__(self, fork):
        self._fork, self._drawn = fork, bytearray()
        super().__init__(None, None)
        feed = self.screen.feed
        self.screen.feed = lambda data: self._drawn.extend(data) or feed(data)

    def start(self, argv, cwd, env):
        return self._fork(env=env, output=os.ttyname(self.slave))

    def watch(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.look(left)

    def __exit__(self, *_):
        super().__exit__()
        assert_no_crash(re.sub(r"\x1b\[[0-9;]*m", "", self._drawn.decode(errors="replace")))


class Nursery:
    def __init__(self, folder):
        self._output = folder / "output"
        self._forker = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("forker.py")],
            env={**os.environ, "HOME": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._last = None

    def start(self, *argv, **order):
        """`order` is for `forker.become`."""
        self._output.write_text("")
        order = {"argv": argv, "cwd": os.environ["PWD"], "env": dict(os.environ), "output": self._output, **order}
        self._forker.stdin.write(json.dumps(order, default=str).encode() + b"\n")
        self._last = Forked(self._forker.stdout, self._output)
        return self._last

    def me(self, *words, **order):
        """Run to its end, which is never a crash."""
        process = self.start("me", *words, **order)
        process.wait()
        assert_no_crash(process.output)
        return process

    def cockpit(self, *words, **order):
        return Seated(partial(self.start, "me-tui", *words, **order))

    def living(self):
        """Each process that came of this nursery, with its command line."""
        found = {}
        for process in psutil.Process(self._forker.pid).children(recursive=True):
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    found[process] = " ".join(process.cmdline())
        return found

    def assert_none_left(self):
        """The helpers stay for some seconds, for the next launch."""
        deadline = time.monotonic() + 10
        while left := {it: line for it, line in self.living().items() if not line.endswith(HELPERS)}:
            assert time.monotonic() < deadline, left
            time.sleep(0.05)

    def clear(self):
        for process in self.living():
            with suppress(psutil.Error):
                process.kill()
        if self._last:
            self._last.wait()

    def close(self):
        self._forker.communicate()
