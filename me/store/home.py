"""`ME_HOME`: the settings and every agent."""

import hashlib
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from me.errors import Problem
from me.store.agent import AgentDirectory
from me.store.document import Document
from me.store.files import folder_lock
from me.store.schemas import Permissions, Settings

AGENT_NAME = re.compile(r"\w[\w.-]{0,63}")


class Home:
    def __init__(self, path: Path | None = None, *, permissions_of: Path | None = None) -> None:
        """A child has the permissions of its family's workspace, also when it works in another."""
        self._permissions_of = permissions_of
        self.path = (path or Path(os.environ.get("ME_HOME") or "~/.me")).expanduser().resolve()
        self.settings = Document(self.path / "settings.json", Settings)

    def workspace_folder(self, workspace: Path) -> Path:
        """For what belongs to a workspace and not to an agent: permissions and checkpoints."""
        return self.path / "workspaces" / hashlib.sha256(bytes(workspace)).hexdigest()[:16]

    def permissions(self, workspace: Path) -> Document[Permissions]:
        return Document(self.workspace_folder(self._permissions_of or workspace) / "permissions.json", Permissions)

    def agents(self) -> list[AgentDirectory]:
        found = (self.path / "agents").glob("[!.]*/identity.json")
        return [AgentDirectory(path.parent) for path in sorted(found)]

    def lineages(self) -> Iterator[tuple[str, AgentDirectory]]:
        """Every agent, followed by its descendants."""

        def walk(path: str, agent: AgentDirectory) -> Iterator[tuple[str, AgentDirectory]]:
            yield path, agent
            for child in agent.children():
                yield from walk(f"{path}/{child.name}", child)

        for agent in self.agents():
            yield from walk(agent.name, agent)

    def find(self, workspace: Path, name: str | None = None) -> AgentDirectory | None:
        """The agent of that name or id, or without one the workspace's own. A child is `parent/child`."""
        if name is None:
            # A copy keeps its original's name in identity.json, and must not take the workspace from it.
            originals_first = sorted(self.agents(), key=lambda agent: agent.identity.value.name != agent.name)
            identities = ((agent, agent.identity.value) for agent in originals_first)
            return next((agent for agent, it in identities if it.resident and it.workspace == str(workspace)), None)
        if "/" in name and (child := next((it for path, it in self.lineages() if path == name), None)):
            return child
        if not AGENT_NAME.fullmatch(name):
            raise Problem(f"{name!r} cannot name an agent. Use up to 64 letters, digits, dots and dashes.")
        if (path := self.path / "agents" / name).is_dir():
            return AgentDirectory(path)
        return next((agent for agent in self.agents() if agent.identity.value.agent_id == name), None)

    def find_or_create(self, workspace: Path, name: str | None = None) -> AgentDirectory:
        with folder_lock(self.path / "agents"):
            return self.find(workspace, name) or AgentDirectory.create(
                self.path / "agents" / (name or self.free_name(workspace)), workspace, resident=name is None
            )

    def open(self, workspace: Path, name: str | None = None) -> AgentDirectory:
        """Find or create the agent, and own it."""
        try:
            agent = self.find_or_create(workspace, name)
            agent.own()
        except OSError as error:
            raise Problem(
                f"{self.path} cannot hold an agent: {error.strerror}. Point ME_HOME at a folder that you can write."
            ) from None
        return agent

    def free_name(self, workspace: Path) -> str:
        stem = re.sub(r"[^\w.-]+", "-", workspace.name).strip(".-")[:48] or "agent"
        names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        return next(name for name in names if not (self.path / "agents" / name).exists())
