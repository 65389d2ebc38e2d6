"""Which layers are on, and the thresholds that they share."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field

from me.store.document import Document, Schema
from me.store.schemas import AnyCase

Layer = Literal[
    "supervisor",
    "canary",
    "diagnosis",
    "fallback",
    "repair",
    "belief",
    "injection",
    "entities",
    "artifacts",
    "persona",
    "workflows",
    "organization",
    "integrity",
]
LAYERS: tuple[Layer, ...] = get_args(Layer)
Count = Annotated[int, Field(ge=2, le=100)]


class Thresholds(Schema):
    """Repeats for the supervisor; for the rest, failures in a row without progress."""

    dead_end: Count = 3
    surgery: Count = 6
    halt: Count = 9
    hint: Count = 3
    rethink: Count = 5
    alternate: Count = 3
    contingent: Count = 5
    emergency: Count = 8


class Switches(Schema):
    """`scaffold.json`, which only the operator changes."""

    off: list[Annotated[Layer, AnyCase]] = []
    domain: str | None = None
    """Overrides the belief about what kind of work this is."""


class Layers:
    def __init__(self, agent: Path) -> None:
        self.file = Document(agent / "scaffold.json", Switches, keeps_copy=True)
        self.thresholds = Thresholds()
        """The role and the model's profile set these."""
        self.role = ""
        self.trouble = "none"
        """The class of the latest call's failure."""
        self.avoid = ""
        """What not to do about that failure."""

    def on(self, layer: Layer) -> bool:
        return layer not in self.file.value.off
