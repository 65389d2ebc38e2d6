"""Reads one sensor's files: a bounded amount, and only from regular files."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from me.limbs.plain import plain
from me.senses.excerpts import MOST_MATCHES, excerpt, folders_of, newest_files, opened
from me.store.body_schemas import Sensor
from me.text import one_line

MOST_FILES = 4
MOST_SEARCHED = 4 << 20
"""Of what was added to a file since the last look, this much of the end is searched for triggers."""
FIRST_SEARCHED = 4 << 10
MOST_ALARMS = 3


@dataclass
class Probe:
    """A sensor's latest reading, and where in each file it left off."""

    sensor: Sensor
    patterns: list[str]
    text: str = "not read yet"
    changed_at: float | None = None
    alarms: list[str] = field(default_factory=list)
    """Lines with a trigger that the model has not been told."""
    source: str = ""
    """The file, or the folder of several."""
    looked: bool = False
    folders: frozenset[Path] = frozenset()
    """To watch."""
    _marks: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    _searched: dict[int, tuple[int, bytes]] = field(default_factory=dict)

    def look(self, may_read: Callable[[str], bool]) -> bool:
        """Blocks. Whether a trigger was seen."""
        if self.looked and self.sensor.refresh != "every_turn" and self._same_lone_file():
            return False
        found = newest_files(self.patterns, MOST_FILES)
        marks = {path: (it.st_ino, it.st_size, it.st_mtime_ns) for path, it in found}
        if not self.looked or marks.keys() != self._marks.keys() or not marks:
            self.folders = frozenset(folders_of([*self.patterns, *map(os.path.realpath, marks)]))
        if self.looked and marks == self._marks and self.sensor.refresh != "every_turn":
            return False
        texts, readable = [], []
        alarms: list[str] = []
        inodes = {status.st_ino for _, status in found}
        for path, status in self._rotated_away(inodes):
            with suppress(OSError):
                self._read(path, status, may_read, alarms)
        self._searched = {inode: mark for inode, mark in self._searched.items() if inode in inodes}
        for path, status in found:
            try:
                text = self._read(path, status, may_read, alarms)
                readable.append(status.st_mtime)
            except OSError as error:
                text = f"({error.strerror or error})"
            texts.append(f"{os.path.basename(path)}: {text}" if len(found) > 1 else text)
        self.text, self.changed_at = "\n".join(texts) or "(no such file)", max(readable, default=None)
        self.alarms = [*self.alarms, *alarms][-MOST_ALARMS:]
        self._marks, self.looked = marks, True
        self.source = os.path.commonpath(list(marks)) if marks else ""
        return bool(alarms)

    def _same_lone_file(self) -> bool:
        """The usual case, in one system call."""
        if len(self.patterns) != 1 or (mark := self._marks.get(self.patterns[0])) is None:
            return False
        try:
            status = os.stat(self.patterns[0])
        except OSError:
            return False
        return mark == (status.st_ino, status.st_size, status.st_mtime_ns)

    def _read(self, path: str, status: os.stat_result, may_read: Callable[[str], bool], alarms: list[str]) -> str:
        with opened(path, status, may_read) as descriptor:
            text = excerpt(descriptor, status.st_size, self.sensor.tail_chars, from_end=self.sensor.part == "tail")
            if text is not None and self.sensor.salience_triggers:
                alarms += self._search(descriptor, status)
        return f"(binary, {status.st_size:,} bytes)" if text is None else text or "(empty)"

    def _search(self, descriptor: int, status: os.stat_result) -> list[str]:
        """What was added since the last look. A file is known by its inode, and by the bytes where we left off."""
        size = status.st_size
        left_off, bytes_there = self._searched.get(status.st_ino, (0, b""))
        if not self.looked:
            start = size - FIRST_SEARCHED
        elif os.pread(descriptor, len(bytes_there), left_off - len(bytes_there)) != bytes_there:
            start = 0
        else:
            start = left_off - (max(map(len, self.sensor.salience_triggers)) - 1) * (size > left_off)
        start = max(start, size - MOST_SEARCHED, 0)
        self._searched[status.st_ino] = size, os.pread(descriptor, min(size, 256), max(size - 256, 0))
        return self._alarms_in(os.pread(descriptor, max(size - start, 0), start))

    def _rotated_away(self, inodes: set[int]) -> Iterator[tuple[str, os.stat_result]]:
        """Files that were being watched and now have another name in the same folder."""
        for path, (inode, _, _) in self._marks.items():
            if inode not in inodes:
                with suppress(OSError), os.scandir(os.path.dirname(path)) as entries:
                    moved = (it for it in itertools.islice(entries, MOST_MATCHES) if it.inode() == inode)
                    yield from ((it.path, it.stat()) for it in moved)

    def _alarms_in(self, data: bytes) -> list[str]:
        lines = {}
        for trigger in self.sensor.salience_triggers:
            end = len(data)
            for _ in range(MOST_ALARMS):
                if (at := data.rfind(trigger.encode(), 0, end)) < 0:
                    break
                end = max(data.rfind(b"\n", 0, at) + 1, at - 1_000)
                lines[end] = one_line(plain(data[end : at + 1_000].partition(b"\n")[0]), 2_000)
        return [lines[start] for start in sorted(lines)]
