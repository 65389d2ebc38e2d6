"""The `tools/` folder as a whole."""

import os
from collections.abc import Sequence
from pathlib import Path

from me.errors import Problem
from me.society.tools.reading import LARGEST_FILE, Definition, read_tools


def is_tool_file(name: str) -> bool:
    return name.endswith(".py") and not name.startswith(".")


def stamps_in(folder: Path) -> dict[str, tuple[int, ...]]:
    """For each file, what changes when it is saved."""
    try:
        with os.scandir(folder) as entries:
            found = {it.name: it.stat() for it in entries if is_tool_file(it.name) and it.is_file()}
    except OSError:
        return {}
    return {name: (it.st_ino, it.st_size, it.st_ctime_ns) for name, it in found.items()}


def read_folders(folders: Sequence[Path], reserved: set[str]) -> tuple[dict[str, Definition], list[str]]:
    """Blocks. The tools, and the fault of each file that is left out."""
    definitions: dict[str, Definition] = {}
    faults = []
    for path in (folder / name for folder in folders for name in sorted(stamps_in(folder))):
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                found = read_tools(path, file.read(LARGEST_FILE + 1))
            check_names(found, reserved, definitions)
            definitions |= {it.name: it for it in found}
        except (Problem, OSError) as problem:
            faults.append(str(problem))
    return definitions, faults


def check_names(found: list[Definition], reserved: set[str], others: dict[str, Definition]) -> None:
    for it in found:
        if it.name in reserved or it.name in others:
            whose = "a built-in tool" if it.name in reserved else f"a tool in {others[it.name].path.name}"
            raise Problem(f"{it.path}, line {it.line}: {it.name} is the name of {whose}. Rename it.")
