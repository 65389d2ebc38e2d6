"""How much a text bears on each daemon, from their embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from me.memory.client import Index
from me.unconscious.catalogue import Definition
from me.unconscious.prompting import VARIABLE

FLOOR = 0.1
# MiniLM's cosines between a sentence and a description: `python -m benchmarks.routing` shows how these separate them.
UNRELATED, SURELY_RELATED = 0.05, 0.18
SHARPNESS = 4
OUTPUTS_COUNT_FOR = 0.4
"""All daemons write about the same work, so their outputs say less about their domain than their definitions do."""


@dataclass(frozen=True)
class Profile:
    description: str
    prompt: str
    outputs: str = ""

    @classmethod
    def of(cls, definition: Definition, outputs: Sequence[str]) -> "Profile":
        pipeline = definition.pipeline
        return cls(f"{definition.name}: {pipeline.description}", VARIABLE.sub("", pipeline.prompt), " ".join(outputs))


async def relevance(index: Index, text: str, profiles: Mapping[str, Profile]) -> dict[str, float]:
    """From FLOOR to 1. Raises Problem if there is no embedder."""
    texts = [part for it in profiles.values() for part in (it.description, it.prompt, it.outputs)]
    cosines = await index.ask("similarities", query=text, texts=texts)
    closeness = {}
    for n, (name, it) in enumerate(profiles.items()):
        described, prompted, written = cosines[3 * n : 3 * n + 3]
        closeness[name] = max(described, prompted, OUTPUTS_COUNT_FOR * written if it.outputs else 0)
    return scaled(closeness)


def scaled(closeness: Mapping[str, float]) -> dict[str, float]:
    """Against the closest, since a specific sentence is nearer to every text of its field than a vague one is."""
    top = max([SURELY_RELATED, *closeness.values()])
    shares = {name: max(it - UNRELATED, 0) / (top - UNRELATED) for name, it in closeness.items()}
    return {name: round(max(it**SHARPNESS, FLOOR), 2) for name, it in shares.items()}
