"""How much a text bears on each daemon, from their embeddings."""

import math
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from me.memory.client import Index
from me.store.daemon_schemas import Pipeline
from me.unconscious.prompting import VARIABLE

FLOOR = 0.1
# For MiniLM's cosines. `python -m benchmarks.routing` shows how well they separate daemons.
SURELY_RELATED = 0.18
A_THIRD_AT = 0.03
"""This much further away than the closest daemon, one has about a third of its relevance."""
OUTPUTS_COUNT_FOR = 0.4
"""All daemons write about the same work, so their outputs say less about their domain than their definitions do."""
PHRASE_ENDS = re.compile(r"[,:;.?!\n]| and ")
MOST_PHRASES = 40


@dataclass(frozen=True)
class Profile:
    phrases: tuple[str, ...]
    """A focus is about one of a daemon's topics, and an embedding of them all is close to none."""
    outputs: str

    @classmethod
    def of(cls, name: str, pipeline: Pipeline, outputs: Sequence[str] = ()) -> "Profile":
        text = f"{name.replace('.', ' ')}. {pipeline.description}. {VARIABLE.sub('.', pipeline.prompt)}"
        phrases = dict.fromkeys(filter(None, map(str.strip, PHRASE_ENDS.split(text))))
        return cls(tuple(phrases)[:MOST_PHRASES], " ".join(outputs))


async def relevance(index: Index, text: str, profiles: Mapping[str, Profile]) -> dict[str, float]:
    """From FLOOR to 1. Raises Problem if there is no embedder."""
    texts = list({part for it in profiles.values() for part in (*it.phrases, it.outputs) if part})
    cosines = dict(zip(texts, await index.similarities(text, texts), strict=True))
    defined = {
        name: statistics.fmean(sorted(cosines[phrase] for phrase in it.phrases)[-2:]) for name, it in profiles.items()
    }
    # Against the closest, since a specific sentence is nearer to every text of its field than a vague one is.
    top = max([SURELY_RELATED, *defined.values()])
    # Outputs can lift a daemon but sink no other, or whichever wrote the focus would starve the rest.
    lifted = {name: max(defined[name], OUTPUTS_COUNT_FOR * cosines.get(it.outputs, 0)) for name, it in profiles.items()}
    return {name: round(max(math.exp(min(it - top, 0) / A_THIRD_AT), FLOOR), 2) for name, it in lifted.items()}
