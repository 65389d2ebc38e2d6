"""An analysis as text."""

import math
from collections.abc import Iterator

from me.text import counted, one_line, visible
from me.toolkits.geometry.client import Analysis
from me.toolkits.plots import bars, plot, sparkline

WAITING = "Measuring. The first time can take a minute: each turn has to pass through a model."
LABEL = 12
PHASES_NAMED, MOST_JOINED = 4, 30


def summary(it: Analysis, width: int) -> str:
    """A line a measure, and under it how that went from the first turn to the last."""
    turns, own = it["turns"], _own(it)
    head = f"{counted(len(own), 'turn')} of the agent's and {len(turns) - len(own):,} of the operator's"
    lines = [f"{head}, steps {turns[0]['step']} to {turns[-1]['step']}"]
    for name, words, course, span in _measures(it):
        lines.append(f"{name:{LABEL}}{words}")
        if len(course) > 1:
            lines.append(f"{'':{LABEL}}{sparkline(course, width - LABEL, span)}".rstrip())
    lines += [f"{name:{LABEL}}not measured: {why}" for name, why in it["missing"].items() if name != "map"]
    return visible("\n".join(lines))


def trajectory(it: Analysis, width: int) -> str:
    own, blocks = _own(it), [summary(it, width)]
    if it["registers"]:
        shares = sorted(it["registers"].items(), key=lambda pair: -pair[1])
        blocks.append("Registers\n" + bars(shares, width // 2, 1, "{:.0%}".format))
    if it["map"]:
        points = [(turn["x"], turn["y"]) for turn in own]
        title = f"Path from S to E, on two axes that show {it['map']['variance_shown']:.0%} of the variance"
        marks = {points[0]: "S", points[-1]: "E"}
        blocks.append(plot(lines=[points[-MOST_JOINED:]], dots=points, marks=marks, width=width, y_label=title))
    if it["drift"] and it["map"]:
        drifts = [(turn["step"], turn["drift"]) for turn in own if turn["drift"] is not None]
        lines, dots = ([drifts], []) if len(drifts) <= width else ([], drifts)
        title = "Distance from the goal"
        blocks.append(plot(lines=lines, dots=dots, width=width, height=6, y_span=(0, 1), x_label="step", y_label=title))
    if it["recurrence"] and it["recurrence"]["rate"]:
        returns = [(turn["step"], turn["repeats_step"]) for turn in own if turn["repeats_step"]]
        span, title = (own[0]["step"], own[-1]["step"]), "The step that each one repeats"
        blocks.append(
            plot(dots=returns, width=width, height=6, x_span=span, y_span=span, x_label="step", y_label=title)
        )
    return visible("\n\n".join(blocks))


def layers(it: Analysis, width: int) -> str:
    best, ratios = it["layers"][it["best_layer"]], [(layer["layer"], layer["separability"]) for layer in it["layers"]]
    pairs = sorted(it["distances"], key=lambda pair: pair["distance"])
    near, far = (f"{' and '.join(pair['between'])}, {pair['distance']:.2f}" for pair in (pairs[0], pairs[-1]))
    span = (0, max(best["separability"], 1))
    lines = [
        f"{it['model']}: {len(it['centroids'])} registers from {it['examples']} examples",
        f"Layer {best['layer']} separates them best: {best['separability']:.2f}, where chance gives 1.",
        f"There, {best['accuracy']:.0%} of the examples are placed rightly when left out.",
        f"Nearest centroids: {near}. Farthest: {far}.",
        "",
        plot(lines=[ratios], width=width, height=8, y_span=span, x_label="layer", y_label="Separability"),
    ]
    if it["turns"]:
        lines += ["", "Latest steps: " + ", ".join(f"{turn['step']} {turn['register']}" for turn in it["turns"])]
    return visible("\n".join(lines))


def _measures(it: Analysis) -> Iterator[tuple[str, str, list[float], tuple[float, float]]]:
    def course(name: str) -> list[float]:
        return [math.nan if turn[name] is None else turn[name] for turn in _own(it)]

    if shares := it["registers"]:
        most = sorted(shares, key=shares.get, reverse=True)[:3]
        yield "registers", ", ".join(f"{one_line(n, 20)} {shares[n]:.0%}" for n in most if shares[n]), [], (0, 1)
    if entropy := it["entropy"]:
        words = f"{entropy['bits']:.2f} of {entropy['most']:.2f} bits"
        yield "entropy", words, course("entropy"), (0, entropy["most"])
    if drift := it["drift"]:
        words = f"{drift['at_first']:.2f} at first, {drift['lately']:.2f} lately (1 is unrelated to the goal)"
        yield "drift", words, course("drift"), (0, 1)
    if recurrence := it["recurrence"]:
        cycle = f", mostly after {counted(recurrence['period'] or 0, 'turn')}" * bool(recurrence["period"])
        yield "recurrence", f"{recurrence['rate']:.0%} of turns repeat an earlier one{cycle}", [], (0, 1)
    if phases := it["phases"]:
        named = [f"{each['phase']} to {each['to_step']}" for each in phases["stretches"]]
        words = "… " * (len(named) > PHASES_NAMED) + ", ".join(named[-PHASES_NAMED:])
        ranks = [rank for _, rank in phases["ranks"]]
        yield "phases", words, ranks, (0, max(ranks))
    if lead := it["lead"]:
        counts = f"the operator led {lead['operator']}, the agent {lead['agent']}"
        words = f"{lead['leader']}: of {lead['exchanges']} exchanges, {counts}"
        yield "lead", words, [], (0, 1)


def _own(it: Analysis) -> list[Analysis]:
    return [turn for turn in it["turns"] if turn["speaker"] == "agent"]
