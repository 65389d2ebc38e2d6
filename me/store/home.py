"""`ME_HOME`: the settings and every agent."""

import re
from pathlib import Path

from me.errors import Problem
from me.store.agent import AgentDirectory
from me.store.document import Document
from me.store.files import folder_lock
from me.store.register import Register, first_free
from me.store.schemas import Permissions, Settings


class Home(Register):
    def __init__(self, path: Path | None = None, *, permissions_of: Path | None = None) -> None:
        """A child has the permissions of its family's workspace, also when it works in another."""
        super().__init__(path)
        self._permissions_of = permissions_of
        self.settings = Document(self.path / "settings.json", Settings)

    def permissions(self, workspace: Path) -> Document[Permissions]:
        return Document(self.workspace_folder(self._permissions_of or workspace) / "permissions.json", Permissions)

    def agents(self) -> list[AgentDirectory]:
        return [AgentDirectory(it.path) for it in self.eldest()]

    def find(self, workspace: Path, name: str | None = None) -> AgentDirectory | None:
        found = self.locate(workspace, name)
        return AgentDirectory(found.path) if found else None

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
        return first_free(stem, self.path / "agents")
