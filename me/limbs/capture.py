"""A command's whole output, in bounded memory, and the parts of it that fit a model's context."""

import io
import itertools
import tempfile
import threading
import weakref
from collections.abc import Iterator

from me.limbs.plain import plain
from me.text import clip, counted

IN_MEMORY = 256 << 10
MOST_KEPT = 64 << 20
TAIL_BYTES = 64 << 10
MOST_SHOWN = 16_000
HEAD_SHOWN = 6_000
LINE_BYTES = 4_000
"""A longer line counts as several, so that any part of it can be reached."""
BLOCK_BYTES = 1 << 20


class Capture:
    """Keeps the first 64 MB, in a file with no name, and always the end. One thread adds; any may read."""

    def __init__(self) -> None:
        self.size = 0
        self.was_cut = False
        self._newlines = 0
        self._kept = 0
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._tail = bytearray()
        self._lock = threading.Lock()

    def add(self, data: bytes) -> None:
        with self._lock:
            if self._kept == self.size < MOST_KEPT:
                try:
                    self._file.seek(self._kept)
                    self._kept += self._file.write(data)
                except OSError:
                    pass  # a full disk is one more reason for which the middle is not kept
            self.size += len(data)
            self._newlines += data.count(b"\n")
            self._tail += data
            del self._tail[:-TAIL_BYTES]

    def read(self, start: int, end: int) -> bytes:
        """Those of these bytes that are still kept."""
        with self._lock:
            tail_start = self.size - len(self._tail)
            self._file.seek(start)
            kept = self._file.read(max(min(end, self._kept, tail_start) - start, 0))
            return kept + self._tail[max(start - tail_start, 0) : max(end - tail_start, 0)]

    def excerpt(self, start: int, end: int) -> str:
        """All of this stretch as plain text, or its head and tail."""
        if end - start <= IN_MEMORY and len(text := plain(self.read(start, end))) <= MOST_SHOWN:
            return text
        self.was_cut = True
        first = sum(1 for _ in self._lines(0, start)) + 1
        head, shown = self._fill(self._lines(start, end), HEAD_SHOWN)
        tail = plain(self.read(max(start, end - TAIL_BYTES), end))[HEAD_SHOWN - MOST_SHOWN :]
        tail = tail[tail.find("\n", 0, LINE_BYTES) + 1 :]
        whole = f"{counted(self._newlines, 'line')} and {counted(self.size, 'byte')} in all"
        return f"{head}\n[… cut: {whole}. read_output(offset={first + shown}) goes on from here …]\n{tail}"

    def glimpse(self, most: int, start: int = 0) -> str:
        """A short head and tail, quick enough for the event loop."""
        end, reach = self.size, most * 8
        if end - start <= 2 * reach:
            return clip(plain(self.read(start, end)), most)
        head, tail = plain(self.read(start, start + reach)), plain(self.read(end - reach, end))
        return f"{head[: most // 2]}\n[…]\n{tail[-most // 2 :]}"

    def page(self, line: int) -> str:
        """From this line on, counting from 1."""
        lines = itertools.islice(self._lines(0, self._kept), min(max(line - 1, 0), self._kept), None)
        text, shown = self._fill(lines, MOST_SHOWN)
        if next(lines, None) is not None:
            return f"{text}\n[… read_output(offset={max(line, 1) + shown}) goes on from here]"
        if self._kept < self.size:
            return f"{text}\n[Only the first {self._kept:,} bytes were kept. Send output this long to a file.]"
        return text if shown else f"The output ends before line {line}."

    def _lines(self, start: int, end: int) -> Iterator[bytes]:
        rest = b""
        for at in range(start, min(end, self._kept), BLOCK_BYTES):
            block = io.BytesIO(rest + self.read(at, min(at + BLOCK_BYTES, end, self._kept)))
            rest = b""
            while line := block.readline(LINE_BYTES):
                if len(line) == LINE_BYTES or line.endswith(b"\n"):
                    yield line
                else:
                    rest = line
        if rest:
            yield rest

    @staticmethod
    def _fill(lines: Iterator[bytes], room: int) -> tuple[str, int]:
        taken = []
        for line in lines:
            taken.append(line)
            if (room := room - len(line)) <= 0:
                break
        return plain(b"".join(taken)), len(taken)
