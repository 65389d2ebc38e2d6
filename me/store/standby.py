"""Lets `me daemon boot` hold an agent only for as long as nobody else wants it."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar

PATIENCE_SECONDS = 60
HANDOVER_SECONDS = 0.3


class Bell:
    """A named pipe. Unlike a signal, it cannot reach a stranger that has the same process id."""

    _ours: ClassVar[set[Path]] = set()

    def __init__(self, path: Path) -> None:
        self.path = path

    def ring(self, sound: bytes = b".") -> bool:
        """Whether another process listens. With no sound, it does not hear."""
        if self.path in self._ours:
            return False
        try:
            pipe = os.open(self.path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return False
        with suppress(OSError):
            os.write(pipe, sound)
        os.close(pipe)
        return True

    @contextmanager
    def listening(self) -> Iterator[int]:
        """A descriptor that is readable once the bell has rung."""
        self.path.unlink(missing_ok=True)
        os.mkfifo(self.path, 0o600)
        pipe = os.open(self.path, os.O_RDWR | os.O_NONBLOCK)
        self._ours.add(self.path)
        try:
            yield pipe
        finally:
            self._ours.discard(self.path)
            self.path.unlink(missing_ok=True)
            os.close(pipe)


class Standby:
    """The pipes lie beside the agent's directory, where they are not in the way of a copy."""

    def __init__(self, agent: Path) -> None:
        self.step_aside = Bell(agent.with_name(f".{agent.name}.aside"))
        self.end = Bell(agent.with_name(f".{agent.name}.end"))
        self._agent = agent

    def take_over(self, take: Callable[[], bool]) -> bool:
        """Blocks. Try `take`, and again for as long as a boot that has the agent is giving it up."""
        if not self.end.ring(b""):
            return take()
        with self._locked(".wanted", fcntl.LOCK_SH):
            began = heard = time.monotonic()
            while not take():
                now = time.monotonic()
                heard = now if self.step_aside.ring() else heard
                if now > min(heard + HANDOVER_SECONDS, began + PATIENCE_SECONDS):
                    return False
                time.sleep(0.02)
        return True

    def wait_for_turn(self) -> None:
        """Blocks, until those who asked have had the agent and let go of it."""
        for name, how in ((".wanted", fcntl.LOCK_EX), (".lock", fcntl.LOCK_SH)):
            with self._locked(name, how):
                pass

    @contextmanager
    def _locked(self, name: str, how: int) -> Iterator[None]:
        lock = os.open(self._agent / name, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, how)
            yield
        finally:
            os.close(lock)
