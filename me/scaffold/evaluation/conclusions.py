"""From a model's scores to the help that it gets."""

from collections.abc import Mapping
from typing import Any

from me.scaffold.evaluation.probes import FIRST_MOVES
from me.scaffold.profiles import Profile, Score

FEWEST_SAMPLES = 3
GOOD, POOR = 0.75, 0.5
CLEAR_GAIN = 2
"""Cases. One may be chance."""
SOONER = {
    "dead_end": 2,
    "surgery": 4,
    "halt": 6,
    "hint": 2,
    "rethink": 3,
    "alternate": 2,
    "contingent": 4,
    "emergency": 6,
}
SMALL_TOOL_BYTES = 1_000


def conclude(scores: Mapping[str, Score]) -> dict[str, Any]:
    """The settings of a profile. Where the samples are too few, or show no need, the default stays."""

    def below(measure: str, rate: float) -> bool:
        return scores[measure].samples >= FEWEST_SAMPLES and scores[measure].rate < rate

    def helps(measure: str) -> bool:
        aided, unaided = scores[f"{measure}/with"], scores[f"{measure}/without"]
        return aided.samples >= FEWEST_SAMPLES and aided.passed - unaided.passed >= CLEAR_GAIN

    # A model that does well enough unaided is not put through a workflow, even if it would follow one.
    needs_a_plan = helps("workflow") and below("workflow/without", POOR) and not below("workflow/with", POOR)
    loses_track = "context/long" not in scores or below("context/long", GOOD)
    return {
        "enrich": [name for name in FIRST_MOVES if helps(f"enrichment/{name}")],
        "role_tools": below("tools", GOOD) and not loses_track,
        "workflows": "start" if needs_a_plan else "offer",
        "thresholds": SOONER if below("recovery", POOR) else {},
        "tool_bytes": SMALL_TOOL_BYTES if loses_track else Profile().tool_bytes,
        "working_memory": not below("memory", 1 / 4),
    }
