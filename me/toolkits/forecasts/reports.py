"""Forecasts in words and as data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from me.text import counted
from me.toolkits.forecasts import scoring
from me.toolkits.forecasts.archive import Archive
from me.toolkits.forecasts.scoring import COIN, OUTCOMES_NEEDED, WORDS, Forecast, Record
from me.toolkits.plots import bars, plot
from me.toolkits.views import View, day, flat

NONE_YET = 'No forecast yet. `me forecast ask "Will …?"` puts a question to the panel, or ask the agent to.'
NONE_RESOLVED = "No forecast is resolved yet. Each outcome will score the personas, and show here."


def percent(probability: float) -> str:
    """Never rounded to a certainty that was not claimed."""
    return "<1%" if 0 < probability < 0.01 else ">99%" if 0.99 < probability < 1 else f"{probability:.0%}"


def in_full(forecasts: Sequence[Forecast]) -> View:
    return View([_row(it) for it in forecasts], "\n\n".join(map(_spell, forecasts)))


def resolved(forecast: Forecast, effect: str) -> str:
    if forecast.outcome is None:
        return f"{forecast.id} is open. {effect}".strip()
    brier = Record.of(scoring.panel_calls([forecast])).brier
    said = f"The panel said {percent(forecast.probability)}, for a Brier score of {brier:.2f}."
    return f"{forecast.id} is resolved as {WORDS[forecast.outcome]}. {said} {effect}".strip()


def headline(forecast: Forecast) -> str:
    return f"{forecast.id:<4} {percent(forecast.probability):>4} {WORDS[forecast.outcome]:<4} {flat(forecast.question)}"


def listing(archive: Archive, *, only_open: bool, limit: int | None) -> View:
    """Blocks. The latest first."""
    known = archive.forecasts()
    found = [it for it in reversed(known.values()) if it.outcome is None or not only_open]
    lines = [*map(headline, found[:limit])] or ["No forecast is open." if known else NONE_YET]
    lines += [f"and {len(found) - limit:,} more"] if limit and len(found) > limit else []
    return View([_row(it) for it in found[:limit]], "\n".join(lines), archive.journal.problem)


def calibration(archive: Archive) -> View:
    """Blocks. The panel's row comes first, then each persona's."""
    forecasts = archive.forecasts().values()
    if not (calls := scoring.panel_calls(forecasts)):
        return View([], NONE_RESOLVED, archive.journal.problem)
    whole, bins = Record.of(calls), scoring.calibration(calls)
    personas = sorted(scoring.records(forecasts).items(), key=lambda it: it[1].brier or 0)
    room = max(len(name) for name, _ in personas)
    lines = [
        f"The panel's Brier score is {whole.brier:.3f} on {counted(whole.outcomes, 'outcome')}. A coin gets {COIN}.",
        *(
            f"{flat(name):<{room}}  Brier {it.brier:.3f} on {it.outcomes:,}, weight {it.weight:.2f}"
            + f" until it has {OUTCOMES_NEEDED}" * (it.outcomes < OUTCOMES_NEEDED)
            for name, it in personas
        ),
        plot(
            lines=[[(0, 0), (1, 1)]],
            marks={(it.said, it.happened): "●" for it in bins},
            width=42,
            height=7,
            x_label="what the panel said",
            y_label="how often it happened; the line is perfect",
        ),
        *(f"said {percent(it.said):>4}, happened {percent(it.happened):>4} of {it.forecasts:,}" for it in bins),
    ]
    rows = [{"persona": None, **asdict(whole), "bins": [asdict(it) for it in bins]}]
    rows += [{"persona": name, **asdict(it), "weight": it.weight} for name, it in personas]
    return View(rows, "\n".join(lines), archive.journal.problem)


def _row(it: Forecast) -> dict[str, Any]:
    return asdict(it) | {
        "made": it.made.isoformat(),
        "probability": it.probability,
        "spread": it.spread,
        "dissent": it.dissent,
    }


def _spell(it: Forecast) -> str:
    facts = [f"{percent(it.probability)} likely", f"spread ±{it.spread * 100:.0f} points", day(it.made)]
    lines = [f"{it.id} {flat(it.question)}", " · ".join(facts + [f"about {flat(it.about)}"] * bool(it.about))]
    lines.append(bars([(flat(own.persona), own.probability) for own in it.opinions], most=1, spell=percent))
    lines += [
        flat(f"{own.persona}{' dissents' * (own.persona in it.dissent)} (weight {own.weight:.2f}): {own.reason}")
        for own in it.opinions
    ]
    lines += [flat(f"{persona} is left out: {why}") for persona, why in it.failures.items()]
    if it.outcome is not None:
        lines.append(flat(f"Resolved as {WORDS[it.outcome]} by {it.resolved_by}. {it.evidence}"))
    return "\n".join(lines)
