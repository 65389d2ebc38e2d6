"""What the scaffolding tells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Pace = Literal["primary", "alternate", "contingent", "emergency"]
Mark = Literal["waiting", "current", "passed", "skipped", "failed"]
WorkflowEnding = Literal["done", "failed", "left"]


@dataclass(frozen=True)
class Paced:
    level: Pace
    role: str


@dataclass(frozen=True)
class Claim:
    text: str
    """As it stands in the answer."""
    grounded: bool
    why: str
    """The line of output that shows it, or what is missing."""
    step: int | None = None


@dataclass(frozen=True)
class Audited:
    """The checkable claims of the final answer just given."""

    claims: tuple[Claim, ...]


@dataclass(frozen=True)
class HeldBack:
    """The reply just given was meant as the final answer, and may not stand as that."""


@dataclass(frozen=True)
class Believed:
    """What kind of work this is. With no primary domain, nothing is believed."""

    primary: str = ""
    secondary: str = ""
    confidence: float = 0.0
    source: Literal["words", "errors", "operator"] = "words"
    signals: tuple[str, ...] = ()
    slots: Mapping[str, str] = field(default_factory=dict)
    role: str = ""
    workflow: str = ""
    """The one that would fit."""


@dataclass(frozen=True)
class Minded:
    entities: tuple[str, ...] = ()
    """The foremost in working memory."""


@dataclass(frozen=True)
class FilesChanged:
    paths: tuple[str, ...] = ()
    """The newest first."""


@dataclass(frozen=True)
class ChecklistItem:
    task: str
    mark: Mark
    depth: int
    failures: int
    retries: int


@dataclass(frozen=True)
class WorkflowChanged:
    name: str = ""
    items: tuple[ChecklistItem, ...] = ()
    ending: WorkflowEnding | None = None


ScaffoldEvent = Paced | Audited | HeldBack | Believed | Minded | FilesChanged | WorkflowChanged
