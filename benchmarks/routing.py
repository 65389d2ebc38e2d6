"""Does a focus in one daemon's domain give it three times the budget of the others? `python -m benchmarks.routing`"""

import asyncio
import statistics
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import yaml

from me.memory.client import Index
from me.store.daemon_schemas import Pipeline
from me.unconscious.relevance import Profile, relevance

TARGET = 3


async def measure(index: Index, title: str, panels: list[dict[str, Any]]) -> None:
    against: dict[str, list[float]] = {"the median other": [], "each other": [], "the closest other": []}
    for panel in panels:
        profiles = {name: Profile.of(name, Pipeline(**it)) for name, it in panel.items()}
        for name, focus in ((name, focus) for name, it in panel.items() for focus in it["focuses"]):
            shares = await relevance(index, focus, profiles)
            own, closest = shares.pop(name), max(shares, key=shares.__getitem__)
            against["the median other"].append(own / statistics.median(shares.values()))
            against["each other"] += [own / it for it in shares.values()]
            against["the closest other"].append(own / shares[closest])
            if own < TARGET * shares[closest]:
                print(f"  {focus}: {name} {own:.2f}, {closest} {shares[closest]:.2f}")
    for whom, ratios in against.items():
        print(f"{title}, against {whom}: {sum(it >= TARGET for it in ratios)} of {len(ratios)} reach {TARGET}x")


async def main() -> None:
    with tempfile.TemporaryDirectory() as home, closing(Index(Path(home), Path(home, "agent"))) as index:
        for title, panels in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()).items():
            await measure(index, title, panels)


if __name__ == "__main__":
    asyncio.run(main())
