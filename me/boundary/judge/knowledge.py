"""Loads what is known about programs from TOML. docs/verdicts.md describes the format."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from me.boundary.judge.arguments import Arguments, compile_pattern
from me.boundary.judge.verdict import Tier
from me.errors import Problem

BUILT_IN = Path(__file__).parent / "programs"
LANGUAGES = ("shell", "python", "script", "sql", "redis", "mongo", "awk", "sed", "vim", "pager", "debugger", "text")
NEEDS = (
    *("ssh", "git", "docker", "aws", "gcloud", "azure", "kube", "gh"),
    *("npm", "pypi", "cargo", "database", "privilege", "processes"),
)
_SELECTOR = re.compile(r"(-\S+|\w+=|[1-9]\d*(\.\.)?|all|last|but-last|[./]\S*)( when \S.*)?")
_VERSIONED = re.compile(r"(?<=[a-z])-?\d[\d.]*$|(?<=.)@[\w.^~-]+$|\.exe$")


@dataclass(frozen=True)
class Effect:
    tier: Tier
    says: str


EFFECTS = {
    "read": Effect(Tier.AUTONOMOUS, "only reads"),
    "edit": Effect(Tier.LOG, "makes local changes"),
    "code": Effect(Tier.LOG, "runs code whose effects cannot be seen"),
    "task": Effect(Tier.LOG, "runs the project's tasks"),
    "migrate": Effect(Tier.LOG, "migrates a database"),
    "fetch": Effect(Tier.NOTIFY, "reads from the network"),
    "install": Effect(Tier.NOTIFY, "installs or removes packages"),
    "clean": Effect(Tier.NOTIFY, "deletes what can be made again"),
    "discard": Effect(Tier.BLOCK, "discards work or data"),
    "push": Effect(Tier.BLOCK, "changes a remote repository"),
    "publish": Effect(Tier.BLOCK, "publishes something that others will see"),
    "remote": Effect(Tier.BLOCK, "changes something on another machine"),
    "cloud": Effect(Tier.BLOCK, "changes cloud or cluster resources"),
    "database": Effect(Tier.BLOCK, "destroys or overwrites data in a database"),
    "system": Effect(Tier.BLOCK, "changes this machine outside the workspace"),
    "privilege": Effect(Tier.BLOCK, "runs with raised privileges"),
    "secret": Effect(Tier.BLOCK, "reveals or changes credentials"),
}


@dataclass(frozen=True)
class Program:
    name: str
    default: str = "code"
    language: str = ""
    valued: frozenset[str] = frozenset()
    needs: tuple[str, ...] = ()
    reads: tuple[str, ...] | None = None
    writes: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    chdir: tuple[str, ...] = ()
    inline: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    shell: tuple[str, ...] = ()
    host: tuple[str, ...] = ()
    wraps: tuple[str, ...] = ()
    enters: tuple[str, ...] = ()
    logs_in: tuple[str, ...] = ()
    joins: bool = False
    layers: tuple[dict[str, list[str]], ...] = field(default=())
    """Patterns by effect, one table for each file that describes the program, the latest first."""

    def has_held_subcommands(self) -> bool:
        return any(
            EFFECTS[effect].tier is Tier.BLOCK and any(compile_pattern(text).words for text in texts)
            for layer in self.layers
            for effect, texts in layer.items()
        )

    def effect_of(self, arguments: Arguments) -> tuple[str, list[str] | None]:
        """The effect whose pattern says the most, the stricter on a tie, with the words that it matched."""
        for layer in self.layers:
            matches = [
                (pattern.weight, EFFECTS[effect].tier, effect, names)
                for effect, texts in layer.items()
                for pattern in map(compile_pattern, texts)
                if (names := pattern.match(arguments)) is not None
            ]
            if matches:
                return max(matches)[2:]
        return self.default, None


class Knowledge:
    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self._programs: dict[str, Program] = {}
        for folder in (BUILT_IN, *folders):
            for path in sorted(folder.glob("*.toml")):
                self._load(path)

    def find(self, name: str) -> Program | None:
        """`python3.12`, `prettier@3` and `mkfs.ext4` are found under their plain names."""
        plain = "mkfs" if name.startswith("mkfs.") else _VERSIONED.sub("", name[:255])
        return self._programs.get(name) or self._programs.get(plain)

    def _load(self, path: Path) -> None:
        try:
            text = path.read_text(encoding="utf-8-sig")
            tables = _parse(text)
        except (OSError, ValueError, RecursionError) as error:
            raise Problem(f"{path} cannot be read as TOML: {error}. Mend the file or move it away.") from None
        for names, table in tables.items():
            key = names
            try:
                if not isinstance(table, dict):
                    raise ValueError("settings belong under a [program] heading")
                settings: dict[str, Any] = {}
                for key, value in table.items():
                    settings[key] = _checked(key, value)
            except ValueError as error:
                raise Problem(f"{path}, line {_line_of(text, names, key)}: {error}.") from None
            layer = {effect: settings.pop(effect) for effect in table if effect in EFFECTS}
            valued = settings.pop("valued", frozenset())
            for name in names.split():
                if known := self._programs.get(name):
                    layers = (layer, *known.layers)
                    self._programs[name] = replace(known, **settings, valued=known.valued | valued, layers=layers)
                else:
                    self._programs[name] = Program(name, **settings, valued=valued, layers=(layer,))


@lru_cache(maxsize=32)
def _parse(text: str) -> dict[str, Any]:
    """Each agent of a process has a judge, and so do its standing orders."""
    return tomllib.loads(text)


def _checked(key: str, value: object) -> object:
    if key in ("default", "language"):
        choices = tuple(EFFECTS) if key == "default" else LANGUAGES
        if value not in choices:
            raise ValueError(f"{key} must be one of {', '.join(choices)}")
        return value
    if key == "joins":
        if not isinstance(value, bool):
            raise ValueError("joins must be true or false")
        return value
    if key == "valued":
        if not isinstance(value, str):
            raise ValueError('valued must be one string of options, such as "-o --output"')
        return frozenset(value.split())
    selects = key in ("reads", "writes", "deletes", "chdir", "inline", "source", "shell", "host")
    if not selects and key not in (*EFFECTS, "needs", "wraps", "enters", "logs_in"):
        raise ValueError(f"{key} is neither a setting nor one of the effects {', '.join(EFFECTS)}")
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"{key} must be a list of strings")
    for item in value:
        if selects and not _SELECTOR.fullmatch(item):
            raise ValueError(f'"{item}" must be all, last, but-last, a position, an option or a path')
        if key == "needs" and item.partition(" when ")[0] not in NEEDS:
            raise ValueError(f'"{item}" must be one of {", ".join(NEEDS)}')
    return tuple(value)


def _line_of(text: str, table: str, key: str) -> int:
    heading = re.search(rf"^\s*\[[\"']?{re.escape(table)}[\"']?\]", text, re.M)
    setting = re.compile(rf"^[ \t]*[\"']?{re.escape(key)}\b", re.M).search(text, heading.end() if heading else 0)
    found = setting or heading
    return text.count("\n", 0, found.end()) + 1 if found else 1
