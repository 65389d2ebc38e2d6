"""`salute.json`: how an agent stands, for whoever is not watching it."""

from datetime import UTC, datetime
from pathlib import Path

from me.store.document import Document, Schema
from me.text import ago

UNDER_WAY = ("working", "waiting", "paused")


class Status(Schema):
    state: str = "working"
    """One of UNDER_WAY, or how the run ended. `waiting` is for the operator's answer."""
    pace: str = "primary"
    failures_in_a_row: int = 0
    supervisor_tier: int = 0
    detail: str = ""
    """The question that it waits on, its answer, or why it stopped."""


class Activity(Schema):
    request: str = ""
    last_call: str = ""
    step: int = 0
    steps_taken: int = 0
    """For this request."""


class Location(Schema):
    host: str = ""
    cwd: str = ""


class Unit(Schema):
    agent: str = ""
    role: str = ""
    model: str = ""
    pid: int = 0


class Time(Schema):
    began: datetime | None = None
    reported: datetime | None = None


class Environment(Schema):
    mode: str = ""
    trust: str = ""
    sandbox: str | None = None
    context_used: float = 0.0
    """From 0 to 1."""
    cost: float | None = None
    """In dollars, since launch."""
    held: int = 0
    """Actions that wait for the operator."""


class Salute(Schema):
    status: Status = Status()
    activity: Activity = Activity()
    location: Location = Location()
    unit: Unit = Unit()
    time: Time = Time()
    environment: Environment = Environment()


def salute_file(agent: Path) -> Document[Salute]:
    return Document(agent / "salute.json", Salute)


def spell(salute: Salute, state: str) -> list[str]:
    """`state` is what is true now, which a report from a process that has since died cannot say."""
    status, activity, unit, around = salute.status, salute.activity, salute.unit, salute.environment

    def since(what: str, moment: datetime | None) -> str:
        return f"{what} {ago(datetime.now(UTC).timestamp() - moment.timestamp())} ago" if moment else ""

    rows = {
        "Status": [
            state,
            f"PACE {status.pace}",
            f"{status.failures_in_a_row} failed in a row" * (status.failures_in_a_row > 1),
            f"supervisor tier {status.supervisor_tier}" * bool(status.supervisor_tier),
        ],
        "": [status.detail],
        "Activity": [activity.request, f"step {activity.step}", activity.last_call],
        "Location": [f"{salute.location.host}:{salute.location.cwd}".strip(":")],
        "Unit": [unit.agent, unit.role, unit.model],
        "Time": [since("began", salute.time.began), since("reported", salute.time.reported)],
        "Environment": [
            f"{around.mode} mode, {around.trust} trust" * bool(around.mode),
            around.sandbox or "no sandbox",
            f"{around.context_used:.0%} of context",
            "" if around.cost is None else f"${around.cost:.2f}",
            f"{around.held} held for you" * bool(around.held),
        ],
    }
    return [f"{name:12} {' · '.join(filter(None, parts))}" for name, parts in rows.items() if any(parts)]
