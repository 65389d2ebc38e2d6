"""Which agents there are, and whose a workspace is. It reads no typed file, so it serves for every format."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.store.files import home_folder, is_locked, read_object
from me.store.steps import Steps

FORMAT_VERSION = 1
AGENT_NAME = re.compile(r"\w[\w.-]{0,63}")


def require_agent_name(name: str) -> None:
    if not AGENT_NAME.fullmatch(name):
        raise Problem(f"{name!r} cannot name an agent. Use up to 64 letters, digits, dots and dashes.")


def first_free(stem: str, *folders: Path) -> str:
    """The stem, or else the stem with a number, so that none of the folders has an entry of that name."""
    names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    return next(name for name in names if not any((folder / name).exists() for folder in folders))


class AgentFolder:
    """`AgentDirectory` adds the typed files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name
        self.steps = Steps(path)

    def papers(self) -> dict[str, Any]:
        """identity.json unchecked, so that it also serves for an agent of a newer format."""
        return read_object(self.path / "identity.json")

    def too_new(self) -> str | None:
        version = self.papers().get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            return (
                f"{self.path}/identity.json has format version {version}, and this me-tui reads up to {FORMAT_VERSION}."
            )
        return None

    def require_known_format(self) -> None:
        if why := self.too_new():
            raise Problem(f"{why} Upgrade me-tui, or pick another agent with --agent.")

    def owner(self) -> int | None:
        """The id of the process that runs this agent."""
        lock = self.path / ".lock"
        return int(lock.read_bytes() or 0) if is_locked(lock) else None


def agents_in(folder: Path) -> list[AgentFolder]:
    return [AgentFolder(path.parent) for path in sorted(folder.glob("[!.]*/identity.json"))]


class Register:
    """`Home` adds the settings, and makes and opens agents."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = home_folder(path)

    def workspace_folder(self, workspace: Path) -> Path:
        """For what belongs to a workspace and not to an agent: permissions and checkpoints."""
        return self.path / "workspaces" / hashlib.sha256(bytes(workspace)).hexdigest()[:16]

    def eldest(self) -> list[AgentFolder]:
        return agents_in(self.path / "agents")

    def lineages(self) -> Iterator[tuple[str, AgentFolder]]:
        """Every agent, followed by its descendants."""

        def walk(prefix: str, folder: Path) -> Iterator[tuple[str, AgentFolder]]:
            for agent in agents_in(folder):
                yield prefix + agent.name, agent
                yield from walk(f"{prefix}{agent.name}/", agent.path / "children")

        return walk("", self.path / "agents")

    def locate(self, workspace: Path, name: str | None = None) -> AgentFolder | None:
        """The agent of that name or id, or without one the workspace's own. A child is `parent/child`.

        Commands come by their agent through here, so this is where one of a newer format is refused."""
        if agent := self._resident(workspace) if name is None else self._named(name):
            agent.require_known_format()
        return agent

    def nearest(self, here: Path, name: str | None) -> tuple[AgentFolder, Path] | None:
        """The agent that has worked in this directory or one above it, and that directory."""
        births = [(it, it.papers().get("workspace")) for it in self.eldest()]
        for folder in (here, *here.parents):
            born_here = [it for it, place in births if place == str(folder)]
            if born_here or self.workspace_folder(folder).exists():
                agent = self.locate(folder, name)
                if not agent and not name and len(born_here) == 1:
                    agent = born_here[0]
                    agent.require_known_format()
                if agent:
                    return agent, folder
        return None

    def require_nearest(self, here: Path, name: str | None) -> tuple[AgentFolder, Path]:
        if found := self.nearest(here, name):
            return found
        which = f"No agent named {name}" if name else "No agent"
        raise Problem(f"{which} has worked in {here}. `me agents` lists them; --agent picks one.")

    def _resident(self, workspace: Path) -> AgentFolder | None:
        everyone = ((agent, agent.papers()) for agent in self.eldest())
        residents = [
            (agent, it) for agent, it in everyone if it.get("resident") and it.get("workspace") == str(workspace)
        ]
        # A copy keeps its original's name in identity.json, and must not take the workspace from it.
        originals = [agent for agent, it in residents if it.get("name") == agent.name]
        return next(iter(originals or (agent for agent, _ in residents)), None)

    def _named(self, name: str) -> AgentFolder | None:
        if "/" in name and (child := next((it for path, it in self.lineages() if path == name), None)):
            return child
        require_agent_name(name)
        if (path := self.path / "agents" / name).is_dir():
            return AgentFolder(path)
        return next((agent for agent in self.eldest() if agent.papers().get("agent_id") == name), None)
