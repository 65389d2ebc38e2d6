"""Where skills are kept, and what a `SKILL.md` says."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.text import FRONT_MATTER, one_line

SHIPPED = "shipped"
LARGEST_FILE = 200_000
LARGEST_FRONT_MATTER = 16_000
LONGEST_DESCRIPTION = 1_024
MOST_SKILLS = 5_000
NAME = re.compile(r"\w[\w.:-]{0,63}")
# Other agents accept `description: Use when: ...`, which YAML does not.
UNQUOTED = re.compile(r"""(?m)^([\w-]+):[ \t]+(?![|>][+-]?$|".*"$|'.*'$)(\S.*(?:\n[ \t]+\S.*)*)""")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    source: str
    path: Path
    for_model: bool
    """False for one that only the operator calls up."""


def read_skill(path: Path, source: str) -> tuple[Skill, str]:
    """The skill and its instructions."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(LARGEST_FILE + 1)
    if len(text) > LARGEST_FILE:
        raise Problem(f"{path} has over {LARGEST_FILE:,} characters. Move the details into files beside it.")
    front = FRONT_MATTER.match(text)
    if text.startswith("---") and (not front or len(front[1]) > LARGEST_FRONT_MATTER):
        raise Problem(f"{path}, line 1: no line of --- closes the front matter in {LARGEST_FRONT_MATTER:,} characters.")
    fields = {key: it for key, it in (_load(front[1], path) if front else {}).items() if isinstance(it, str)}
    body = text[front.end() if front else 0 :].strip()
    name = fields["name"] if NAME.fullmatch(fields.get("name", "")) else re.sub(r"[^\w.:-]+", "-", path.parent.name)
    description = one_line(fields.get("description") or body.lstrip("# ").partition("\n")[0], LONGEST_DESCRIPTION)
    if not description:
        raise Problem(f"{path}, line 1: it is empty. A skill needs a name, a description and instructions.")
    return Skill(
        name[:64], description, source, path, fields.get("disable-model-invocation", "").lower() != "true"
    ), body


def _load(front: str, path: Path) -> dict[str, Any]:
    import yaml

    try:
        try:
            fields = yaml.load(front, yaml.CBaseLoader)
        except yaml.YAMLError:
            quoted = UNQUOTED.sub(
                lambda it: f"{it[1]}: " + json.dumps(it[2], ensure_ascii=False).replace("\\n", "\n"), front
            )
            fields = yaml.load(quoted, yaml.CBaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        raise Problem(f"{path}, line {line}: the front matter is not YAML. Mend it.") from None
    return fields if isinstance(fields, dict) else {}


class Shelf:
    def __init__(self, me_home: Path, agents: Sequence[Path], workspace: Path) -> None:
        """`agents` are the directories of the agent and of its elders."""
        self._project = next((it for it in (workspace, *workspace.parents) if (it / ".git").exists()), workspace)
        user = [me_home / "skills", Path.home() / ".claude/skills", Path.home() / ".agents/skills"]
        own = [it / name / "skills" for it in (workspace, self._project) for name in (".me", ".claude", ".agents")]
        self._roots = dict.fromkeys([it / "skills" for it in agents], "agent")
        self._roots |= dict.fromkeys(own, "workspace") | dict.fromkeys(user, "user")
        self._known: dict[Path, tuple[tuple[int, ...], Skill]] = {}

    def scan(self) -> tuple[dict[str, Skill], list[str]]:
        """Blocks. The skills, of which the nearest keeps a name, and the faults. It reads only what has changed."""
        skills: dict[str, Skill] = {}
        faults = []
        for path, source in self._files():
            try:
                self.check_place(path, source)
                status = path.stat()
                stamp = status.st_ino, status.st_size, status.st_ctime_ns
                if path not in self._known or self._known[path][0] != stamp:
                    self._known[path] = stamp, read_skill(path, source)[0]
                skills.setdefault(self._known[path][1].name, self._known[path][1])
            except (Problem, OSError) as problem:
                faults.append(str(problem))
        return skills, faults

    def check_place(self, path: Path, source: str) -> None:
        """Neither a cloned project nor the agent may have a private file read by linking a skill to it."""
        real = Path(os.path.realpath(path))
        if real.suffix != ".md" and not real.is_dir():  # the project may be the home itself
            raise Problem(f"{path} is a link to a file that is not Markdown, so it is not read.")
        if source == "workspace" and not real.is_relative_to(self._project):
            raise Problem(f"{path} is a link out of the project, so it is not read. Put the skill among your own.")

    def _files(self) -> Iterator[tuple[Path, str]]:
        for root, source in self._roots.items():
            names = sorted(os.listdir(root)) if os.path.isdir(root) and os.access(root, os.R_OK) else []
            paths = (root / name / "SKILL.md" for name in names[:MOST_SKILLS] if not name.startswith("."))
            yield from ((path, source) for path in paths if os.path.isfile(path))
        yield from ((path, SHIPPED) for path in sorted(Path(__file__).with_name("shipped").glob("*.md")))
