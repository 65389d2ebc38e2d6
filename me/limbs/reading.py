"""A file as the model gets to see it."""

import base64
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from me.errors import Problem
from me.kernel.actions import Image, Result

MOST_LINES = 2_000
MOST_CHARACTERS = 50_000
LONGEST_LINE = 2_000
LARGEST_FILE = 1 << 30
LARGEST_IMAGE = 3_750_000  # 5 MB in base64, the API's limit
WIDEST_IMAGE = 8_000
IMAGE_SIGNS = {b"\x89PNG\r\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"RIFF": "image/webp"}


def require_file(path: Path) -> None:
    if path.is_dir():
        raise Problem(f"{path} is a folder. List it with run_command.")
    if not path.exists():
        raise Problem(f"{path} does not exist. A relative path starts at the workspace, not at a pane's directory.")
    if not path.is_file():
        raise Problem(f"{path} is a device, pipe or socket, not a file.")


def read(path: Path, first: int, limit: int | None) -> Result:
    require_file(path)
    if (size := path.stat().st_size) > LARGEST_FILE:
        raise Problem(f"{path} is over 1 GB. Use head, tail or grep on it.")
    with path.open("rb") as file:
        start = file.read(8192)
    if _media_type(start):
        if size > LARGEST_IMAGE or not (image := as_image(path.read_bytes())):
            raise Problem(f"{path} is over 3.75 MB or {WIDEST_IMAGE:,} pixels a side. Read a smaller copy.")
        return Result(f"The image {path.name}:", summary=f"image, {size // 1024 + 1} KB", image=image)
    if b"\0" in start:
        raise Problem(f"{path} is binary or UTF-16 ({size:,} bytes). Use file, xxd or iconv on it.")
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        if first < 0:
            first = max(sum(1 for _ in _lines(text)) + first + 1, 1)
            text.seek(0)
        return _numbered(
            itertools.islice(_lines(text), min(first - 1, sys.maxsize), None),
            first,
            min(limit or MOST_LINES, MOST_LINES),
        )


def as_image(data: bytes) -> Image | None:
    """None for what the API would not take: it refuses a whole conversation for one such image."""
    kind = _media_type(data)
    too_wide = kind == "image/png" and max(int.from_bytes(data[16:20]), int.from_bytes(data[20:24])) > WIDEST_IMAGE
    return (
        Image(kind, base64.b64encode(data).decode()) if kind and not too_wide and len(data) <= LARGEST_IMAGE else None
    )


def _lines(file: TextIO) -> Iterator[str]:
    """In bounded memory, however long a line is."""
    while line := file.readline(LONGEST_LINE + 1):
        rest, skipped = line, 0
        while not rest.endswith("\n") and (rest := file.readline(1 << 20)):
            skipped += len(rest)
        yield line.removesuffix("\n") + (f" [… {skipped:,} more characters in this line]" if skipped > 1 else "")


def _numbered(lines: Iterator[str], first: int, limit: int) -> Result:
    shown, room = [], MOST_CHARACTERS
    for number, line in enumerate(itertools.islice(lines, limit), first):
        shown.append(f"{number}\t{line}")
        if (room := room - len(line)) <= 0:
            break
    if not shown:
        return Result("The file is empty." if first == 1 else f"The file ends before line {first}.", summary="no lines")
    last = first + len(shown) - 1
    if next(lines, None) is not None:
        shown.append(f"[… the file goes on: offset={last + 1}]")
    return Result("\n".join(shown), summary=f"lines {first}–{last}")


def _media_type(data: bytes) -> str | None:
    kind = next((kind for sign, kind in IMAGE_SIGNS.items() if data.startswith(sign)), None)
    return None if kind == "image/webp" and data[8:12] != b"WEBP" else kind
