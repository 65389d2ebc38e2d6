"""The operator's own slash commands: Markdown files that stand for a prompt. Nothing in one is ever run."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import yaml

from me.errors import Problem
from me.memory.notes import PlainLoader
from me.text import FRONT_MATTER, one_line

NAME = re.compile(r"\w[\w:.-]*")
MOST_BYTES, MOST_FILES = 200_000, 500
ARGUMENTS = "$ARGUMENTS"


@dataclass(frozen=True)
class OwnCommand:
    help: str
    takes: str
    body: str
    problem: str = ""

    def prompt(self, arguments: str) -> str:
        if self.problem:
            raise Problem(self.problem)
        if ARGUMENTS in self.body:
            return self.body.replace(ARGUMENTS, arguments).strip()
        return f"{self.body}\n\n{arguments}".strip()


def read_commands(home: Path, workspace: Path) -> dict[str, OwnCommand]:
    """Blocks. Of two with one name, the home's wins: a cloned project must not change what a habit does."""
    commands = {}
    for folder in (workspace / ".claude/commands", workspace / ".me/commands", home / "commands"):
        is_projects = folder.parent != home
        for path in islice(folder.rglob("*.md"), MOST_FILES):
            name = ":".join(path.relative_to(folder).with_suffix("").parts).lower()
            if NAME.fullmatch(name) and path.is_file():
                try:
                    commands[name] = _read(path, workspace if is_projects else None)
                except (Problem, OSError) as problem:
                    commands[name] = OwnCommand(str(problem), "", "", str(problem))
    return commands


def _read(path: Path, project: Path | None) -> OwnCommand:
    real = path.resolve()
    if project and not (real.suffix == ".md" and real.is_relative_to(project.resolve())):
        raise Problem(f"{path} links to something other than this project's Markdown. Put the text itself there.")
    if real.stat().st_size > MOST_BYTES:
        raise Problem(f"{path} is over {MOST_BYTES // 1000} KB. Shorten it.")
    text = real.read_text(encoding="utf-8-sig", errors="replace")
    front = FRONT_MATTER.match(text)
    if not (body := text[front.end() if front else 0 :].strip()):
        raise Problem(f"{path} is empty. Write the prompt in it.")
    about = _field(front[1], "description") if front else ""
    hint = _field(front[1], "argument-hint") if front else ""
    takes = hint or ("ARGUMENTS" if ARGUMENTS in body else "")
    return OwnCommand(f"{'project: ' * bool(project)}{about or one_line(body.lstrip('# '))}", one_line(takes, 30), body)


def _field(front: str, key: str) -> str:
    """Each by itself, since hints such as `[file] [line]` are common and are not YAML."""
    if not (found := re.search(rf"^{key}:(.*(?:\n[ \t].*)*)", front, re.MULTILINE)):
        return ""
    try:
        value = yaml.load(found[0][:2_000], PlainLoader)[key]
    except (yaml.YAMLError, RecursionError, TypeError):
        value = None
    return (value if isinstance(value, str) else found[1]).strip()
