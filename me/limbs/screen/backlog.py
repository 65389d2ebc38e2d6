"""Plain output that nobody has looked at yet. Lines that later ones would push out of history are never drawn."""

import re
from collections import deque

GUSH_BYTES = 4 << 10
"""A smaller piece of output starts no backlog."""
MOST_BYTES = 2 << 20
"""Whoever looks next waits while all of it is drawn."""
_STYLE = re.compile(rb"\x1b\[[0-9;:]*m")
_NOT_A_STYLE = re.compile(rb"\x1b(?!\[[0-9;:]*+m|(?:\[[0-9;:]*+)?\Z)")
_RESETS = (b"\x1b[0m", b"\x1b[m")
# 0xC2 is left out since, in UTF-8, the C1 controls begin with it.
_PLAIN_BYTES = b"\t\n\r\x1b" + bytes(byte for byte in range(0x20, 0x100) if byte not in (0x7F, 0xC2))


class Backlog:
    """Right only on a screen that scrolls as a whole, and whose parser is between two sequences."""

    def __init__(self, lines_needed: int) -> None:
        self._lines_needed = lines_needed
        self._styles = bytearray()
        """Those that dropped lines left in force."""
        self._blocks: deque[tuple[bytes, int]] = deque()
        """Whole lines, and how many."""
        self._last_line = b""
        self._lines = self._bytes = 0

    def add(self, data: bytes) -> bool:
        """Takes only lines of text and styles, which call for no answer and change no mode."""
        data = self._last_line + data
        end = at + 2 if (at := data.rfind(b"\r\n")) >= 0 else 0
        last_line = data[end:]
        full = self._bytes + len(self._styles) + len(data) > MOST_BYTES
        if full or len(last_line) > GUSH_BYTES or data.translate(None, _PLAIN_BYTES) or _NOT_A_STYLE.search(data):
            return False
        self._last_line = last_line
        if end:
            self._keep(data[:end])
        return True

    def output(self) -> bytes:
        """What leaves the screen and its history as all that was added would."""
        return b"".join([self._styles, *(block for block, _ in self._blocks), self._last_line])

    def _keep(self, block: bytes) -> None:
        self._blocks.append((block, lines := block.count(b"\n")))
        self._lines += lines
        self._bytes += len(block)
        while self._lines - self._blocks[0][1] >= self._lines_needed:
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        block, lines = self._blocks.popleft()
        self._lines -= lines
        self._bytes -= len(block)
        if b"\x1b" not in block:
            return
        if (reset := next((at for it in _RESETS if (at := block.rfind(it)) >= 0), None)) is not None:
            self._styles.clear()
        self._styles += b"".join(_STYLE.findall(block, reset or 0))
