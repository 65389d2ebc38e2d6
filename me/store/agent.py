"""One agent's directory."""

import os
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.store.body_schemas import Character, Embodiment, Focus, Mouth, Sensors, WorkingSet
from me.store.document import Document, serialise
from me.store.files import DRAFT_PREFIX, folder_lock, private_folder, try_lock, write_atomically
from me.store.merging import MergingDocument
from me.store.register import AgentFolder, agents_in
from me.store.schemas import Config, Identity, Inbox
from me.store.standby import Standby
from me.text import timestamp


class AgentBusy(Problem):
    """Another process owns the agent."""


class AgentDirectory(AgentFolder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.identity = Document(path / "identity.json", Identity)
        self.config = Document(path / "config.json", Config, keeps_copy=True)
        self.working_set = MergingDocument(path / "working_set.json", WorkingSet)
        self.focus = MergingDocument(path / "perception/focus.json", Focus)
        self.sensors = MergingDocument(path / "sensors.json", Sensors)
        self.embodiment = Document(path / "embodiment.json", Embodiment, keeps_copy=True)
        self.mouth = Document(path / "mouth.json", Mouth, keeps_copy=True)
        self.character = Document(path / "character.json", Character)
        self.route = path / "route.jsonl"
        self.decisions = path / "decisions.jsonl"
        self.inbox = Document(path / "inbox.json", Inbox)
        self.conversations = path / "conversations"
        self._lock: int | None = None

    @property
    def id(self) -> str:
        """With the name, since a copy beside the original keeps its agent_id."""
        return f"{self.name}:{self.identity.value.agent_id}"

    @property
    def documents(self) -> list[Document[Any]]:
        return [value for value in vars(self).values() if isinstance(value, Document)]

    def child(self, name: str) -> "AgentDirectory":
        return AgentDirectory(self.path / "children" / name)

    def children(self) -> list["AgentDirectory"]:
        return [AgentDirectory(it.path) for it in agents_in(self.path / "children")]

    def beget(self, name: str, workspace: Path, mouth: Mouth, *, reads_only: bool) -> None:
        """Raises FileExistsError if the name is taken."""
        path = self.child(name).path
        with folder_lock(path.parent):
            if path.exists():
                raise FileExistsError(path)
            born = self.create(path, workspace, resident=False, parent=self.identity.value)
        write_atomically(born.mouth.path, serialise(mouth))
        # With the usual sensors, each child would look again at every file that a sibling saves.
        born.sensors.update(lambda it: it.sensors.clear())
        if reads_only:
            write_atomically(born.config.path, serialise(Config(permission_mode="plan")))

    @classmethod
    def create(cls, path: Path, workspace: Path, *, resident: bool, parent: Identity | None = None) -> "AgentDirectory":
        """The directory appears whole or not at all."""
        identity = Identity(
            agent_id=secrets.token_hex(4),
            name=path.name,
            created_at=timestamp(),
            workspace=str(workspace),
            resident=resident,
            parent_id=parent.agent_id if parent else None,
            generation=parent.generation + 1 if parent else 0,
        )
        draft = Path(tempfile.mkdtemp(prefix=DRAFT_PREFIX, dir=private_folder(path.parent)))
        try:
            born = cls(draft)
            write_atomically(born.identity.path, serialise(identity))
            for document in born.documents[1:]:
                document.update(lambda it: None)
            draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return cls(path)

    def own(self) -> None:
        """Become the one process that runs this agent, until `release` or the process's end. A boot steps aside."""
        self.require_known_format()
        self.identity.checked()
        lock = os.open(self.path / ".lock", os.O_RDWR | os.O_CREAT, 0o600)
        if not Standby(self.path).take_over(lambda: try_lock(lock)):
            os.close(lock)
            raise AgentBusy(f"Agent {self.name} is in use by process {self.owner()}.")
        self.path.chmod(0o700)  # a copy may have lost its mode
        os.ftruncate(lock, 0)
        os.write(lock, str(os.getpid()).encode())
        self._lock = lock

    def release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None
