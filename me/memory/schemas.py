"""What memory's JSON files hold, and what the helper answers."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from me.store.document import Schema
from me.text import counted

Category = Literal["observation", "canary", "relational", "intention"]


class StagedNote(Schema):
    id: str
    category: Category
    text: str
    why: str
    importance: float = 0.5
    source: Literal["agent", "operator"] = "agent"
    created: str = ""
    step: int = 0
    reactivations: int = 0
    """How often it was noted again."""
    anchoring: int = 0
    """How many sleeps a relational note has lasted."""


class Staged(Schema):
    notes: list[StagedNote] = []


LoopEnding = Literal["unresolved", "left", "mended"]
"""The agent never got out, went another way, or got the failing call to work."""


class Doubt(Schema):
    """About a memory that was written during a loop."""

    loop: str
    """The calls that were going round, and what they gave."""
    ending: LoopEnding = "unresolved"


class Consolidated(Schema):
    """What sleep has concluded."""

    load_bearing: list[str] = []
    links: dict[str, list[str]] = {}
    operator: str = ""
    doubted: dict[str, Doubt] = {}
    set_aside: dict[str, int] = {}
    """Memories that are no longer recalled, each with a checksum, so that an edit brings it back."""


class Book(Schema):
    id: Annotated[str, Field(pattern=r"^[0-9a-f]+$")]
    """The start of the document's SHA-256."""
    title: str
    collection: str
    source: str
    pages: int
    unit: str = "page"
    """What the document is cited by: formats without pages have sections."""

    def __str__(self) -> str:
        return f"{self.id}  {self.collection}  {self.title} ({counted(self.pages, self.unit)})"


class Catalogue(Schema):
    books: list[Book] = []


@dataclass
class Entry:
    """One memory or page, as an index takes it."""

    id: str
    kind: str
    text: str
    gist: str = ""
    title: str = ""
    episode: str = ""
    when: str = ""
    place: str = ""
    author: str = "agent"
    standing: str = ""
    """A procedure's record, or a theory's confidence."""
    salience: str = "task_transient"
    links: list[str] = field(default_factory=list)
    replaces: list[str] = field(default_factory=list)
    triggers: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    text: str
    """Of a long memory, the passage that matched."""
    gist: str
    kind: str
    file: str
    when: str
    standing: str
    why: dict[str, float]
    """The parts of the score."""
    axes: dict[str, str]
    recalls: int
    related: list[str]

    def explain(self) -> str:
        return " + ".join(f"{name} {share:.2f}" for name, share in self.why.items())


@dataclass(frozen=True)
class Passage:
    book: str
    title: str
    collection: str
    page: int
    citation: str
    score: float
    text: str
