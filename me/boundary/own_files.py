"""What the agent may write in its own directory. It may tighten its limits; only the operator loosens them."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

from me.boundary.tightening import loosening
from me.errors import Problem
from me.kernel.actions import WritesFile
from me.kernel.faculty import Refused
from me.store.body_schemas import Focus, WorkingSet
from me.store.daemon_schemas import Pipeline
from me.store.document import Schema, parse
from me.store.tool_manifest import ToolManifest
from me.text import FRONT_MATTER

Check = Callable[[WritesFile], object]


def _fits(schema: type[Schema]) -> Check:
    return lambda write: parse(schema, write.content.encode(errors="replace"), write.path)


def _only_tightens(write: WritesFile) -> None:
    if not write.before:
        raise Problem(f"{write.path.name} is missing or empty, and only the operator restores it.")
    if loosened := loosening(write.path, write.before.encode(errors="replace"), write.content.encode(errors="replace")):
        raise Problem(f"only the operator may make this change to {loosened}.")


def _note(write: WritesFile) -> None:
    if write.content.startswith("---") and not FRONT_MATTER.match(write.content):
        raise Problem(f"{write.path}, line 1: the front matter is not closed by a line of ---.")


def _skill(write: WritesFile) -> None:
    front = FRONT_MATTER.match(write.content)
    if not front or not all(re.search(rf"(?m)^{key}:", front[1]) for key in ("name", "description")):
        raise Problem(f"{write.path}, line 1: a skill opens with front matter that has a name and a description.")


def _anything(write: WritesFile) -> None:
    """A tool is checked by the faculty that reads it, and judged at each call."""


WRITABLE: dict[str, Check] = {
    "working_set.json": _fits(WorkingSet),
    "config.json": _only_tightens,
    "embodiment.json": _only_tightens,
    "mouth.json": _only_tightens,
    "sensors.json": _only_tightens,
    "perception/focus.json": _fits(Focus),
    "unconscious/pipelines/*.json": _fits(Pipeline),
    "memory/*.md": _note,
    "tool_manifest.json": _fits(ToolManifest),
    "tools/*.py": _anything,
    "skills/*/SKILL.md": _skill,
    "skills/*/*": _anything,
}


def check_own_write(agent: Path, write: WritesFile) -> None:
    name = write.path.relative_to(agent).as_posix()
    check = next((check for pattern, check in WRITABLE.items() if fnmatchcase(name, pattern)), None)
    if check is None:
        raise Refused(f"Not written: {name} is not yours to change. You may write {', '.join(WRITABLE)}.")
    try:
        check(write)
    except Problem as problem:
        raise Refused(f"Not written: {problem}") from None
