"""Copies a skill's files from where the sandbox hides them to where the agent's panes can read and run them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from me.errors import Problem

MOST_FILES = 5_000
MOST_BYTES = 100 << 20


def bundled(folder: Path) -> Iterator[Path]:
    """Its files, relative to it. Dot files, and links that lead out of it, are no part of a skill."""
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(it for it in folders if not it.startswith(".") and it != "__pycache__")
        for path in (Path(place, name) for name in sorted(names) if not name.startswith(".")):
            if path.is_file() and path.resolve().is_relative_to(folder):
                yield path.relative_to(folder)


def copy(folder: Path, files: list[Path], target: Path) -> None:
    """Blocks. The agent can write in `target`, so no link that appears there is followed."""
    if len(files) > MOST_FILES or sum((folder / it).stat().st_size for it in files) > MOST_BYTES:
        raise Problem(f"{folder} has over {MOST_FILES:,} files or {MOST_BYTES >> 20} MB. Move it to ~/.agents/skills.")
    for file in files:
        with ExitStack() as stack:
            place = None
            for name in (str(target), *file.parent.parts):
                if place is not None and name not in os.listdir(place):
                    os.mkdir(name, 0o700, dir_fd=place)
                place = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=place)
                stack.callback(os.close, place)
            # File tools cannot mark a script as a program, so all are.
            made = stack.enter_context(open(file.name, "xb", opener=partial(os.open, mode=0o700, dir_fd=place)))
            shutil.copyfileobj(stack.enter_context((folder / file).open("rb")), made)
