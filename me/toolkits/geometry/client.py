"""The way to the analyst, a process that lasts for one analysis, so that numpy never enters the cockpit's."""

import asyncio
import json
from pathlib import Path
from typing import Any, Literal

from me.errors import Problem
from me.store.spawning import plain_environment, python
from me.text import one_line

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
    analyst = await asyncio.create_subprocess_exec(
        *python("me.toolkits.geometry.analyst"),
        *(kind, home, agent, str(min(last or MOST_STEPS, MOST_STEPS))),
        env=plain_environment() | {"OPENBLAS_NUM_THREADS": "1"},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        output, errors = await analyst.communicate()
    finally:
        if analyst.returncode is None:
            analyst.kill()
            await analyst.wait()
    if analyst.returncode:
        last_words = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise Problem(one_line(last_words, 600) or "The analysis was killed. Try it on fewer steps.")
    return dict(await asyncio.to_thread(json.loads, output))
