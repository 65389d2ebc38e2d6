"""Finds files by pattern, and reads a bounded part of each: only regular files, and only what the agent may read."""

import glob
import itertools
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from me.limbs.plain import plain

MOST_MATCHES = 2_000
MARGIN = 512
ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def expand(source: str, names: Mapping[str, str]) -> list[str]:
    """Glob patterns. What a template stands for is a path, and never a pattern."""
    if choice := ALTERNATIVES.search(source):
        options = choice[1].split(",")[:8]
        return [it for option in options for it in expand(source.replace(choice[0], option, 1), names)][:64]
    source = re.sub(r"^~(?=/|$)", "{home}", source)
    source = source if source.startswith(("/", "{")) else f"{{workspace}}/{source}"
    return [re.sub(r"\{(\w+)\}", lambda it: glob.escape(names.get(it[1], it[0])), source)]


def newest_files(patterns: Iterable[str], most: int) -> list[tuple[str, os.stat_result]]:
    found = []
    for pattern in patterns:
        for path in itertools.islice(glob.iglob(pattern), MOST_MATCHES) if glob.has_magic(pattern) else [pattern]:
            try:
                found.append((path, os.stat(path)))
            except OSError:
                continue
    return sorted(found, key=lambda it: -it[1].st_mtime_ns)[:most]


def folders_of(patterns: Iterable[str]) -> set[Path]:
    """To watch. For one that is still missing, the nearest that is there."""
    named = (Path(re.sub(r"\[(.)\]", r"\1", it)).parent for it in patterns)
    return {next(filter(os.path.isdir, (folder, *folder.parents))) for folder in named}


@contextmanager
def opened(path: str, status: os.stat_result, may_read: Callable[[str], bool]) -> Iterator[int]:
    real = os.path.realpath(path)
    if not stat.S_ISREG(status.st_mode):
        raise OSError("not a regular file")
    if not may_read(real):
        raise OSError("the agent may not read this")
    descriptor = os.open(real, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def excerpt(descriptor: int, size: int, characters: int, *, from_end: bool) -> str | None:
    """At least that many characters, if the file has them. None for a binary file."""
    reach = characters * 4 + MARGIN
    data = os.pread(descriptor, reach, max(size - reach, 0) if from_end else 0)
    if b"\0" in data.strip(b"\0"):
        return None
    if len(data) < size:  # what the edge cuts through could be a secret that no longer looks like one
        data = _whole_lines(data) if from_end else _whole_lines(data[::-1])[::-1]
    return plain(data).removeprefix("\ufeff")


def _whole_lines(data: bytes) -> bytes:
    """Without the first line, or the first stretch of a long one."""
    return data[data.find(b"\n", 0, MARGIN) + 1 or MARGIN :]
