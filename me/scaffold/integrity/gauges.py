"""Quantities that cannot be worked out from others: a figure for one needs an output that speaks of it."""

import re

GAUGES = {
    r"coverage": r"cov",
    r"memory|ram|rss|heap": r"mem|ram\b|rss|res\b|heap|swap|alloc|\d ?[kmg]i?b?\b",
    r"cpu|load average": r"cpu|load|user|idle",
    r"faster|slower|speed-?up|latency|throughput|(?:response|start-?up|load|import) time": (
        r"\d ?(?:[mµun]?s|sec\w*|min\w*)\b|time|real|elapsed|/s|\d\.\d{3}"
    ),
    r"score": r"score|rat(?:ed|ing)|grade|f1|acc|\d/\d",
    r"accuracy": r"acc|correct|\d/\d",
    r"median|p\d\d": r"median|p\d\d|\d\d%|quantile|percentile",
    r"hit (?:rate|ratio)": r"hit",
}
"""How an answer names one, and any sign that it was measured."""


def names_a_gauge(clause: str) -> bool:
    return bool(_signs(clause))


def was_not_measured(clause: str, outputs: str) -> bool:
    return any(not re.search(sign, outputs, re.IGNORECASE) for sign in _signs(clause))


def _signs(clause: str) -> list[str]:
    return [sign for name, sign in GAUGES.items() if re.search(rf"(?i)\b(?:{name})\b", clause)]
