"""What the files of an agent's body hold."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from me.store.document import Schema
from me.store.merging import Revised
from me.store.schemas import AnyCase

Share = Annotated[float, Field(ge=0, le=1)]
Reflex = Literal["require_preview", "read_only", "confirm_travel"]
MouthMode = Literal["response", "file", "stream", "channel", "tee"]
Lines = Annotated[list[str], AfterValidator(lambda lines: [line for line in lines if line.strip()])]


class AbandonedGoal(Schema):
    goal: str
    reason: str = ""
    abandoned_at: str = ""
    attempt_count: int = 0
    """The failures that there were while it was a goal."""
    could_revisit: bool = True
    context: str = ""


class WorkingSet(Revised):
    goals: Lines = []
    active_tasks: Lines = []
    pending_decisions: Lines = []
    completed_goals: Lines = []
    abandoned_goals: list[AbandonedGoal] = []


class Embodiment(Schema):
    stress: Share = 0.0
    fatigue: Share = 0.0
    confidence: Share = 0.7
    frustration: Share = 0.0
    curiosity: Share = 0.5
    momentum: Share = 0.0
    consecutive_errors: int = 0
    context_switches: int = 0
    permission_denials: int = 0
    somatic_mode: Annotated[Literal["act", "plan", "quarantine"], AnyCase] = "act"
    reflex_flags: dict[Reflex, bool] = {}
    reasons: dict[str, str] = {}
    """Why the body itself raised a reflex or a mode. One without a reason was set by hand, and does not relax."""
    felt_at: float = 0.0


def _no_deep_glob(source: str) -> str:
    if "**" in source or not source.strip() or "\0" in source:
        raise ValueError("give a path or a pattern without **, which could have to search a whole disk")
    if source.count("{") > 4:
        raise ValueError("give at most four {…} in a source")
    return source.strip()


Pattern = Annotated[str, AfterValidator(_no_deep_glob)]


class Focus(Revised):
    description: str = ""
    changed_at: str = ""
    changed_by: str = ""
    auto_include: Lines = ["danger-assessment.md", "situation.md"]
    streams: Lines = ["next-prediction.md", "self-reflection.md"]
    raw: list[Pattern] = Field(default=[], max_length=20)
    """Files that are attended to as they are, with no daemon between."""
    budget: Share = 1.0
    """The share of its room in the perception that each of these gets."""


class Sensor(Schema):
    source: Pattern
    tail_chars: int = Field(default=200, ge=1, le=20_000)
    part: Annotated[Literal["tail", "head"], AnyCase] = "tail"
    always_on: bool = False
    refresh: Annotated[Literal["every_turn", "on_change", "manual"], AnyCase] = "on_change"
    salience: Share = 0.5
    salience_triggers: Annotated[Lines, BeforeValidator(lambda it: [it] if isinstance(it, str) else it)] = [
        *("ERROR", "FATAL", "CRITICAL", "Traceback", "panic:")
    ]
    salience_decay: Share = 0.1


def _default_sensors() -> dict[str, Sensor]:
    common = {"always_on": True, "salience": 0.2, "salience_triggers": [], "part": "head"}
    return {
        "self": Sensor.model_validate(common | {"source": "{agent_dir}/identity.json", "tail_chars": 400}),
        "cwd": Sensor.model_validate(common | {"source": "{cwd}/{README*,package.json}", "tail_chars": 400}),
    }


class Sensors(Revised):
    sensors: dict[Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$")], Sensor] = Field(
        default_factory=_default_sensors, max_length=200
    )


class Mouth(Schema):
    mode: Annotated[MouthMode, AnyCase] = "response"
    target: str = ""
    """A file, a channel's name, or for a stream a FIFO or `|` and a command."""
    locked: bool = False

    @model_validator(mode="after")
    def _has_a_target(self) -> "Mouth":
        if self.mode != "response" and (not self.target.strip() or "\0" in self.target):
            raise ValueError(f"the mode {self.mode} needs a target")
        return self


class Tally(Schema):
    """How often something was so, of the times that it could have been, and the latest cases."""

    count: int = 0
    of: int = 0
    evidence: list[str] = []


class Character(Schema):
    values: dict[str, Tally] = {}
    revealed_preferences: dict[str, Tally] = {}
    habits: dict[str, dict[str, Tally]] = {}
    """For each situation, what the agent did next."""
    tendencies: list[str] = []
    tensions: list[str] = []
