"""The measures. Each takes unit vectors, a row a turn, and needs memory in proportion to the turns."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

SAME = 0.92
"""The cosine from which two turns count as one."""
BLOCK = 256
SWING = 1.4
"""The factor by which the rank has to turn for a new phase."""


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


def centroids(examples: Vectors, labels: Sequence[int]) -> Vectors:
    return np.array([examples[np.equal(labels, it)].mean(axis=0) for it in range(max(labels) + 1)])


def nearest(vectors: Vectors, centres: Vectors) -> tuple[list[int], list[float]]:
    """Each turn's nearest centre by cosine, and by how much it beats the next."""
    cosines = vectors @ unit(centres).T
    best = np.sort(cosines, axis=1)
    return cosines.argmax(axis=1).tolist(), (best[:, -1] - best[:, -2]).tolist()


def entropy(labels: Sequence[object]) -> float:
    """In bits."""
    return sum(count / len(labels) * math.log2(len(labels) / count) for count in Counter(labels).values())


def distance(vector: Vectors, aims: Vectors) -> float:
    """From the nearest aim: 0 is the same meaning, and about 1 is unrelated."""
    return 1 - float((aims @ vector).max())


def returns(vectors: Vectors) -> list[int | None]:
    """For each turn, the latest earlier one that it repeats."""
    found: list[int | None] = []
    for start in range(0, len(vectors), BLOCK):
        same = vectors[start : start + BLOCK] @ vectors[: start + BLOCK].T >= SAME
        for turn, row in enumerate(same, start):
            earlier = np.flatnonzero(row[:turn])
            found.append(int(earlier[-1]) if len(earlier) else None)
    return found


def effective_rank(vectors: Vectors) -> float:
    """The exponential of the spectrum's entropy: 1 if all turns are alike, k if they share k directions evenly."""
    spectrum = np.linalg.eigvalsh((vectors @ vectors.T).astype(np.float64)) / len(vectors)
    spectrum = spectrum[spectrum > 1e-9]
    return math.exp(-float(spectrum @ np.log(spectrum)))


def ranks(vectors: Vectors, window: int) -> list[tuple[int, float]]:
    """Of a sliding window, each with the turn in its middle."""
    starts = range(0, len(vectors) - window + 1, max(window // 16, 1))
    return [(start + window // 2, effective_rank(vectors[start : start + window])) for start in starts]


def phases(series: Sequence[float]) -> list[tuple[str, int, int]]:
    """Stretches of expansion and compression, each with its first and last place. Small turns are not counted."""
    corners, low, high, rising = [0], 0, 0, None
    for n, value in enumerate(series):
        low, high = (n if value < series[low] else low), (n if value > series[high] else high)
        if rising is not True and value >= series[low] * SWING:
            corners += [low] * (rising is not None)
            rising, high = True, n
        elif rising is not False and value * SWING <= series[high]:
            corners += [high] * (rising is not None)
            rising, low = False, n
    if rising is None:
        return [("steady", 0, len(series) - 1)]
    ends = [*corners[1:], len(series) - 1]
    names = ("compression", "expansion")
    return [(names[(rising + len(ends) - n) % 2], *it) for n, it in enumerate(zip(corners, ends, strict=True), 1)]


def pulls(vectors: Vectors, by_operator: Sequence[bool]) -> list[float]:
    """For each exchange, how much further the agent moved towards the operator than the operator towards the agent."""
    runs = [list(run) for _, run in groupby(range(len(vectors)), by_operator.__getitem__)]
    said = [unit(vectors[run].mean(axis=0)) for run in runs]
    found = []
    for n in range(2, len(runs) - 1):
        if by_operator[runs[n][0]]:
            asked_before, answered_before, asked, answered = said[n - 2 : n + 2]
            found.append(float((answered - answered_before) @ asked - (asked - asked_before) @ answered_before))
    return found


def projection(vectors: Vectors) -> tuple[Vectors, float]:
    """Onto the two principal axes, and the share of the variance that they show."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    points = centred @ axes[:, :-3:-1].astype(np.float32)
    points *= np.where(points[0] > 0, -1, 1)  # an axis has no sign of its own
    return points, float(variances[-2:].sum() / max(variances.sum(), 1e-9))


def separability(examples: Vectors, labels: Sequence[int]) -> tuple[float, float]:
    """The variance between classes over that within, which is about 1 by chance. And the share of examples that are
    nearest to their own class's centroid, when that is made without them."""
    centres, sizes, own = centroids(examples, labels), np.bincount(labels), np.array(labels)
    between = sizes @ ((centres - examples.mean(axis=0)) ** 2).sum(axis=1) / (len(sizes) - 1)
    within = ((examples - centres[own]) ** 2).sum() / (len(own) - len(sizes))
    gaps = np.stack([np.linalg.norm(examples - centre, axis=1) for centre in centres], axis=1)
    gaps[np.arange(len(own)), own] *= sizes[own] / (sizes[own] - 1)
    return float(between / max(within, 1e-9)), float((gaps.argmin(axis=1) == own).mean())
