"""Unified diffs between two entries, in time proportional to their size."""

import difflib
import io
import operator
import os
import stat
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Literal

from me.boundary.checkpoints.coverage import WHY
from me.boundary.checkpoints.entries import Entry
from me.boundary.checkpoints.reports import FileDiff, Kind
from me.boundary.checkpoints.store import Store

FILE_CHARACTERS = 100_000
TOTAL_CHARACTERS = 2_000_000
WINDOW = 500

Opcode = tuple[Literal["replace", "delete", "insert", "equal"], int, int, int, int]


def kind_of(entry: Entry) -> Kind:
    return "folder" if stat.S_ISDIR(entry.mode) else "link" if stat.S_ISLNK(entry.mode) else "file"


def diff_all(store: Store, changes: list[tuple[str, Entry, Entry]]) -> list[FileDiff]:
    diffs, room = [], TOTAL_CHARACTERS
    for path, old, new in changes:
        diffs.append(diff_file(store, path, old, new, min(room, FILE_CHARACTERS)))
        room -= len(diffs[-1].text)
    return diffs


def diff_file(store: Store, path: str, old: Entry, new: Entry, room: int) -> FileDiff:
    """The text is cut to `room` characters; the counts are whole."""
    notes, text, added, removed = [], "", 0, 0
    if old.mode and new.mode and kind_of(old) != kind_of(new):
        notes.append(f"was a {kind_of(old)}")
    elif old.mode and new.mode and old.mode != new.mode:
        notes.append(f"mode {stat.S_IMODE(old.mode):o} → {stat.S_IMODE(new.mode):o}")
    if old.gap or new.gap:
        notes.append(WHY[old.gap or new.gap])
    elif not all(store.has(entry.digest) for entry in (old, new) if entry.digest):
        notes.append("the copy was pruned")
    elif old.digest != new.digest:
        before, after = (store.get(entry.digest) if entry.digest else b"" for entry in (old, new))
        if b"\0" in before or b"\0" in after:
            notes.append("binary")
        else:
            matcher = _WindowedMatcher(io.BytesIO(before).readlines(), io.BytesIO(after).readlines())
            removed = sum(i2 - i1 for tag, i1, i2, _, _ in matcher.codes if tag != "equal")
            added = sum(j2 - j1 for tag, _, _, j1, j2 in matcher.codes if tag != "equal")
            if added or removed:
                name = os.fsencode(path).decode(errors="replace").replace("\n", "\\n")
                header = (
                    f"--- {f'a/{name}' if old.mode else os.devnull}\n+++ {f'b/{name}' if new.mode else os.devnull}\n"
                )
                text = header + b"".join(islice(matcher.hunks(), room)).decode(errors="replace")
            if len(text) > room:
                text = text[: text.rfind("\n", 0, room) + 1]
                notes.append("cut short")
    change: Literal["added", "deleted", "modified"] = "modified" if old.mode and new.mode else "added"
    kind = kind_of(new if new.mode else old)
    return FileDiff(path, change if new.mode else "deleted", kind, added, removed, text, "; ".join(notes) or None)


class _WindowedMatcher(difflib.SequenceMatcher[bytes]):
    """difflib takes quadratic time or worse, so it is shown one window of lines at a time."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(a=[], b=[])
        self._old, self._new = old, new
        self.codes: list[Opcode] = []
        i = j = 0
        while i < len(old) or j < len(new):
            for code in self._window(i, j):
                tag, i1, i, j1, j = code
                if self.codes and self.codes[-1][0] == tag:
                    _, i1, _, j1, _ = self.codes.pop()
                self.codes.append((tag, i1, i, j1, j))

    def _window(self, i: int, j: int) -> list[Opcode]:
        old, new = self._old[i : i + WINDOW], self._new[j : j + WINDOW]
        if common := sum(takewhile(bool, map(operator.eq, old, new))):
            return [("equal", i, i + common, j, j + common)]
        codes = difflib.SequenceMatcher(None, old, new).get_opcodes()
        if len(codes) > 1 and codes[-1][0] != "equal":
            codes.pop()  # These lines may match some beyond the window.
        return [(tag, i + i1, i + i2, j + j1, j + j2) for tag, i1, i2, j1, j2 in codes]

    def get_opcodes(self) -> list[Opcode]:
        return list(self.codes)

    def hunks(self) -> Iterator[bytes]:
        for group in self.get_grouped_opcodes():
            yield b"@@ -%s +%s @@\n" % (_span(group[0][1], group[-1][2]), _span(group[0][3], group[-1][4]))
            for tag, i1, i2, j1, j2 in group:
                yield from _marked(b" " if tag == "equal" else b"-", self._old[i1:i2])
                if tag != "equal":
                    yield from _marked(b"+", self._new[j1:j2])


def _span(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _marked(sign: bytes, lines: list[bytes]) -> Iterator[bytes]:
    return (sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n") for line in lines)
