"""Picks the shell's marks out of a pane's output."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_MARK = 1 << 20


class Mark(NamedTuple):
    """`D`: a command ended. `P`: the shell wants more of one. `E`: its output ended.
    `V`: its variables. `L`: its whereabouts. `S`: a shell without hooks asks for them.
    `R` and `C`: a plain sh is ready, and begins a command.

    `h` and `l` are bracketed paste going on and off: a line editor began to read, and accepted a line.
    """

    kind: str
    fields: str = ""


class MarkScanner:
    def __init__(self, nonce: str) -> None:
        self._opening = re.compile(rb"\x1b(?:\[\?2004([hl])|\]133;([A-Z]);%b;)" % nonce.encode())
        self._longest_opening = len(nonce) + 9
        self._held = b""

    def scan(self, data: bytes) -> Iterator[bytes | Mark]:
        """The output in order, with our own marks taken out of it, wherever the reads were cut."""
        data, self._held, at = self._held + data, b"", 0
        # The pattern stops at every colour of a flood, whereas one byte is looked for at the speed of memory.
        may_hold_marks = any(sign[0] in data and sign in data for sign in (b"?2004", b"]133;"))
        while may_hold_marks and (found := self._opening.search(data, at)):
            if found[1]:
                yield data[at : found.end()]
                yield Mark(found[1].decode())
                at = found.end()
                continue
            yield data[at : found.start()]
            end = data.find(b"\a", found.end())
            if end < 0:
                self._held = data[found.start() :] if len(data) - found.start() < LONGEST_MARK else b""
                return
            yield Mark(found[2].decode(), data[found.end() : end].decode(errors="replace"))
            at = end + 1
        cut = data.rfind(b"\x1b", max(at, len(data) - self._longest_opening))
        if cut >= 0 and re.fullmatch(rb"\x1b(\[\??\d*|\]\d*;?[A-Z]?;?[0-9a-f]*)?", data[cut:]):
            data, self._held = data[:cut], data[cut:]
        yield data[at:]
