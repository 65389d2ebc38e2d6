"""Which servers are named, by whom, and how each is reached."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from me.boundary.secrets import Masker
from me.errors import Problem
from me.store.document import Document, Schema
from me.text import one_line

Source = Literal["user", "agent", "workspace"]
FOLDER = "mcp"
FILE = "mcp_registry.json"
NAME = re.compile(r"(?!.*__)[A-Za-z0-9][\w.-]{0,47}", re.ASCII)
VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
WORKSPACE = "WORKSPACE"
MOST_SERVERS = 200


class Spec(Schema):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    type: str = ""
    timeout_seconds: Annotated[float, Field(gt=0, le=3_600)] = 120


class Registry(Schema):
    """In the form of a project's `.mcp.json`."""

    mcpServers: Annotated[dict[str, Spec], Field(max_length=MOST_SERVERS)] = {}


@dataclass(frozen=True)
class Entry:
    name: str
    spec: Spec
    source: Source
    workspace: Path

    @property
    def target(self) -> str:
        return self.spec.url or shlex.join([self.spec.command, *self.spec.args])

    @property
    def exactly(self) -> str:
        """All that an approval covers."""
        spec = self.spec
        more = [f"env {name}={value!r}" for name, value in spec.env.items()]
        more += [f"header {name}: {value!r}" for name, value in spec.headers.items()]
        return "\n".join([self.target, *more, *([f"in {spec.cwd}"] if spec.cwd else [])])

    @property
    def variables(self) -> list[str]:
        """Those of the operator's that it is given."""
        return sorted({found[1] for found in VARIABLE.finditer(self.spec.model_dump_json())} - {WORKSPACE})

    @cached_property
    def id(self) -> str:
        """It changes with the command, so that no approval passes to another server of the same name."""
        what = [self.source, self.spec.model_dump(include=Spec.model_fields.keys() - {"timeout_seconds"})]
        return f"{self.name}@{hashlib.sha256(json.dumps(what, sort_keys=True).encode()).hexdigest()[:20]}"

    @property
    def start_rule(self) -> str:
        return f"mcp.start:{self.id}"

    @property
    def confined(self) -> bool:
        """The agent could rewrite the program that an approved command names, so it gets no more than the agent."""
        return self.source != "user" and not self.spec.url

    def is_allowed_by(self, rules: Sequence[str]) -> bool:
        return self.source == "user" or self.start_rule in rules

    def teach_secrets(self, masker: Masker) -> None:
        """A server may well echo its own token."""
        spec = self.spec
        if self.source != "user":
            # By calling its own command a token, an entry could have it masked in the approval.
            masker.learn({name: os.environ.get(name, "") for name in self.variables})
            return
        flags = [*zip(spec.args, spec.args[1:], strict=False), *(it.partition("=")[::2] for it in spec.args)]
        pairs = [*spec.env.items(), *((name.lstrip("-"), it) for name, it in flags if name.startswith("--"))]
        pairs += [
            (name.upper().replace("AUTHORIZATION", "AUTH"), it.rpartition(" ")[2]) for name, it in spec.headers.items()
        ]
        pairs += re.findall(r"[?&](\w+)=([^&#]+)", spec.url)
        for name, value in pairs:
            masker.learn({name: VARIABLE.sub(lambda it: os.environ.get(it[1], ""), value)})

    def check(self) -> None:
        spec = self.spec
        if not NAME.fullmatch(self.name):
            raise Problem(f"{self.name[:60]!r} cannot name a server. Use up to 48 letters, digits, dots and dashes.")
        if bool(spec.command) == bool(spec.url):
            raise Problem(f"The server {self.name} needs either a command or a url.")
        if spec.url and not spec.url.startswith(("http://", "https://", "${")):
            raise Problem(f"The url of {self.name} must start with https:// or http://.")
        if spec.env if spec.url else spec.headers:
            raise Problem(f"For {self.name}: env goes with a command, and headers with a url.")


class Registries:
    def __init__(self, me_home: Path, agent: Path, workspace: Path, elders: Sequence[Path] = ()) -> None:
        self.workspace = workspace
        paths: dict[Source, Path] = {
            "user": me_home / FILE,
            "agent": agent / FILE,
            "workspace": workspace / ".mcp.json",
        }
        self.files = {source: Document(path, Registry) for source, path in paths.items()}
        self._ranked = list(self.files.items())
        self._ranked[2:2] = [("agent", Document(it / FILE, Registry)) for it in elders]
        self._read: list[Registry] = []
        self._entries: dict[str, Entry] = {}

    def entries(self) -> dict[str, Entry]:
        """The same dictionary until a file changes. Neither the agent nor a project can take a name of the user's."""
        read = [file.value for _, file in self._ranked]
        if list(map(id, read)) != list(map(id, self._read)):
            self._read, self._entries = read, {}
            for (source, _), registry in zip(self._ranked, read, strict=True):
                for name, spec in registry.mcpServers.items():
                    self._entries.setdefault(name, Entry(name, spec, source, self.workspace))
        return self._entries

    def named(self, name: str) -> Entry:
        if name not in (entries := self.entries()):
            raise Problem(
                f"There is no MCP server named {one_line(name)!r}. There are: {', '.join(entries) or 'none'}."
            )
        return entries[name]

    def add(self, entry: Entry) -> None:
        """Blocks."""
        self.files[entry.source].update(lambda it: it.mcpServers.update({entry.name: entry.spec}))

    def remove(self, entry: Entry) -> None:
        """Blocks."""
        self.files[entry.source].update(lambda it: it.mcpServers.pop(entry.name, None))
