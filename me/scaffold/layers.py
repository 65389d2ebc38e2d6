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
PURPOSES: dict[Layer, str] = {
    "supervisor": "Names a loop, then cuts it from the conversation, then ends the turn",
    "canary": "Speaks up when the agent's notes of early trouble add up",
    "diagnosis": "Says what kind of error it is, what to do and what not to do",
    "fallback": "Suggests another way after failures in a row",
    "repair": "Mends a call with a wrong tool name, argument name or type",
    "belief": "Works out what kind of task this is",
    "injection": "Gives the model the tools that a request points to",
    "entities": "Keeps the paths, URLs, ports and packages under discussion",
    "artifacts": "Keeps track of the files that the agent wrote",
    "persona": "Tells the model its voice, and who you are",
    "workflows": "Leads through a checklist whose steps pass on real checks",
    "organization": "Sets role and PACE, stops in an emergency, reports status",
    "integrity": "Checks an answer's claims against what the tools showed",
}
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

    def switch(self, layer: Layer, *, on: bool) -> None:
        """Blocks."""

        def change(switches: Switches) -> None:
            switches.off = [it for it in switches.off if it != layer] + [layer] * (not on)

        self.file.update(change)
