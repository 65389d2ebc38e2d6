"""What is known of a model, and how much help the layers give it."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from me.cortex.link import Link
from me.kernel.events import Emit, Notice
from me.scaffold.handbook.definitions import Name, SomeThresholds
from me.store.document import Document, Schema
from me.store.schemas import AnyCase

FOLDER = "profiles"


class Score(Schema):
    passed: int = 0
    samples: int = 0

    @property
    def rate(self) -> float:
        return self.passed / self.samples if self.samples else 0.0


class Profile(Schema):
    """The defaults suit a strong model: nothing is added that it did not ask for."""

    model: str = ""
    evaluated_at: str = ""
    scores: dict[str, Score] = {}
    enrich: list[Name] = []
    """The domains whose guidance the model is shown."""
    workflows: Annotated[Literal["offer", "start"], AnyCase] = "offer"
    confidence: float = Field(default=0.6, ge=0, le=1)
    """How sure the belief must be for a workflow to start by itself."""
    thresholds: SomeThresholds = {}
    role_tools: bool = False
    """Whether the role's tools are handed over unasked."""
    tool_bytes: int = Field(default=3_000, ge=0, le=50_000)
    working_memory: bool = True


def profile_file(home: Path, model: str) -> Document[Profile]:
    name = re.sub(r"[^\w.-]+", "-", model).strip(".-")[-120:]
    return Document(home / FOLDER / f"{name}.json", Profile)


class Profiles:
    def __init__(self, home: Path, link: Link, emit: Emit) -> None:
        self.current = Profile()
        self._home = home
        self._link = link
        self._emit = emit
        self._files: dict[str, Document[Profile]] = {}
        self._problem: str | None = None

    @property
    def exist(self) -> bool:
        return (self._home / FOLDER).exists()

    def refresh(self) -> None:
        """Take up the profile of the model in use."""
        if model := self._link.met:
            file = self._files.setdefault(model.name, profile_file(self._home, model.name))
            self.current = file.value if file.path.exists() else Profile()
            if file.problem and file.problem != self._problem:
                self._emit(Notice("body", f"{file.problem} The last good value stays in force.", "warning"))
            self._problem = file.problem
