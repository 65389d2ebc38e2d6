"""A pane's screen, shared between the thread that feeds it and those who look at it."""

import asyncio
import re
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from me.limbs.screen.interface import Modes, Screen

BYTES_A_TURN = 16 << 10
"""Whoever wants to look at the screen waits while this much is fed."""
LONGEST_STILL = 0.1
WORD, LONG_WORD = re.compile(r"[\w+/=.-]+"), 20


class Display:
    def __init__(self, screen: Screen) -> None:
        self.fed = 0
        """Bytes so far."""
        self._screen = screen
        self._lock = threading.Lock()
        self._turn = threading.Lock()
        self._flowing = threading.Event()
        self._flowing.set()

    @contextmanager
    def held(self) -> Iterator[Screen]:
        """Locks are not fair: without the second one, a flood would take the first again before we woke."""
        with self._turn:
            self._lock.acquire()
        try:
            yield self._screen
        finally:
            self._lock.release()

    @asynccontextmanager
    async def stilled(self) -> AsyncIterator[None]:
        """Holds a flood back for a moment, so that a look from the event loop is quick.

        A screen may put drawing off until it is looked at, so the first look is taken on a thread.
        """
        self._flowing.clear()
        try:
            await asyncio.to_thread(self.before_cursor)
            yield
        finally:
            self._flowing.set()

    @property
    def modes(self) -> Modes:
        with self.held() as screen:
            return screen.modes

    @property
    def size(self) -> tuple[int, int]:
        with self.held() as screen:
            return screen.size

    def feed(self, data: bytes) -> bytes:
        self.fed += len(data)
        answers = b""
        for at in range(0, len(data), BYTES_A_TURN):
            if not self._flowing.is_set():
                self._flowing.wait(LONGEST_STILL)
            with self.held() as screen:
                answers += screen.feed(data[at : at + BYTES_A_TURN])
        return answers

    def before_cursor(self) -> str:
        """The cursor's line up to the cursor, with the rows that it wraps from."""
        with self.held() as screen:
            column, row = screen.cursor
            text = screen.text(row).ljust(column)[:column]
            while row > 0 and screen.wraps(row - 1):
                row -= 1
                text = screen.text(row) + text
            return text

    def text(self, since: str | None = None) -> str:
        """The screen, with wrapped rows joined. Lines above the one on which `since` was typed are left out."""
        with self.held() as screen:
            columns, rows = screen.size
            full_screen = screen.modes.alternate_screen
            texts = [screen.text(row) for row in range(rows)]
            joins = [cuts_a_long_word(texts, row, columns) if full_screen else screen.wraps(row) for row in range(rows)]
        joined = (text.ljust(columns) if join else f"{text}\n" for text, join in zip(texts, joins, strict=True))
        lines = "".join(joined).rstrip().split("\n")
        typed = f" {since.strip().splitlines()[0]}" if since and since.strip() and not full_screen else None
        first = max((n for n, line in enumerate(lines) if typed and line.rstrip().endswith(typed)), default=0)
        return "\n".join(line.rstrip() for line in lines[first:])


def cuts_a_long_word(texts: list[str], row: int, columns: int) -> bool:
    """A full-screen program breaks its own lines, and a secret that it broke could not be masked."""
    if len(texts[row]) < columns or row + 1 == len(texts):
        return False
    end, start = WORD.match(texts[row][::-1]), WORD.match(texts[row + 1])
    return bool(end and start and len(end[0]) + len(start[0]) >= LONG_WORD)
