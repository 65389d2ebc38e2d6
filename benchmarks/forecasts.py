"""`python -m benchmarks.forecasts`: whether the panel's weights move to the better forecaster.

Each event has a true chance. Only the personas' replies are simulated: they see that chance through more or less noise.
"""

import asyncio
import json
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import click

from me.cortex.roster import Question, Said
from me.toolkits.forecasts import reports, scoring
from me.toolkits.forecasts.panel import Panel

NOISE = {"sharp": 0.05, "middling": 0.3, "wild": 1.0}
"""The standard deviation of each one's error."""


@dataclass(frozen=True)
class Trial:
    weights: list[dict[str, float]]
    """Those that each forecast was made with."""
    weighted_brier: float
    equal_brier: float
    calibration: str


async def simulate(agent: Path, seed: int, events: int) -> Trial:
    world, replies = random.Random(seed), {}

    async def ask(model: str, question: Question) -> Said:
        return Said(json.dumps({"probability": replies[question.system.split()[0]]}), 0, 0, 0)

    panel = Panel(agent, ask, str)
    (personas := panel.folder / "personas").mkdir(parents=True)
    for name in NOISE:
        (personas / f"{name}.md").write_text(name)
    made = []
    for number in range(events):
        chance = world.betavariate(0.7, 0.7)
        replies |= {name: min(max(world.gauss(chance, noise), 0), 1) for name, noise in NOISE.items()}
        (forecast,) = await panel.forecast(f"Will event {number} happen?")
        made.append(panel.resolve(forecast.id, world.random() < chance, "", "the operator")[0])
    equal = [(fmean(own.probability for own in it.opinions), it.outcome) for it in made]
    return Trial(
        [{own.persona: own.weight for own in it.opinions} for it in made],
        scoring.Record.of(scoring.panel_calls(made)).brier,
        scoring.Record.of(equal).brier,
        reports.calibration(panel).text,
    )


@click.command()
@click.option("--seeds", type=click.IntRange(min=1), default=20, show_default=True)
@click.option("--events", type=click.IntRange(min=11), default=100, show_default=True)
def main(seeds: int, events: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        trials = [asyncio.run(simulate(Path(folder, str(seed)), seed, events)) for seed in range(seeds)]
    print(f"Mean weights over {seeds} seeds.\n\n| Outcomes | {' | '.join(NOISE)} | Sharp is heaviest |\n{'|--:' * 5}|")
    for known in sorted({min(it, events - 1) for it in (9, 10, 30, events)}):
        weights = [it.weights[known] for it in trials]
        means = " | ".join(f"{fmean(it[name] for it in weights):.2f}" for name in NOISE)
        leads = sum(it["sharp"] > max(it["middling"], it["wild"]) for it in weights)
        print(f"| {known} | {means} | {leads} of {seeds} |")
    weighted, equal = fmean(it.weighted_brier for it in trials), fmean(it.equal_brier for it in trials)
    wins = sum(it.weighted_brier < it.equal_brier for it in trials)
    print(f"\nBrier score: {weighted:.3f} weighted, {equal:.3f} with equal weights. Better in {wins} of {seeds}.")
    print(f"\nThe first seed:\n{trials[0].calibration}")


if __name__ == "__main__":
    main()
