"""The way to the analyst, a process that lasts for one analysis, so that numpy never enters the cockpit's."""

from pathlib import Path
from typing import Any, Literal

from me.toolkits.apart import run_apart

FOLDER = "geometry"
MOST_STEPS = 20_000
RECENT_STEPS = 500
"""The default for those who wait: the agent and the cockpit."""
Analysis = dict[str, Any]
Kind = Literal["trajectory", "layers"]


def saved_at(agent: Path, kind: Kind) -> Path:
    return agent / FOLDER / f"{kind}.json"


async def analyse(kind: Kind, home: Path, agent: Path, last: int | None = None) -> Analysis:
    """Of the last steps. It is also saved. Cancelling ends the process, and keeps what has been embedded."""
    job = {"kind": kind, "home": str(home), "agent": str(agent), "last": min(last or MOST_STEPS, MOST_STEPS)}
    return dict(await run_apart("me.toolkits.geometry.analyst", job))
