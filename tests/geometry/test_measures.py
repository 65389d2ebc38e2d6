"""Each measure on vectors whose answer is known."""

import tracemalloc

import numpy as np
import pytest

from me.toolkits.geometry import measures, picture
from me.toolkits.geometry.trajectory import Trajectory
from me.toolkits.geometry.turns import Turn

SIZE = 80
AXES = np.eye(SIZE, dtype=np.float32)
REGISTERS = {name: [name] for name in "abcd"}


def near(axes, noise=0.1, seed=0):
    return measures.unit(AXES[list(axes)] + np.random.default_rng(seed).normal(0, noise / SIZE**0.5, (len(axes), SIZE)))


def analysis(vectors, operators=()):
    """The registers are the first four axes, and the goal is the first."""
    turns = [Turn(n + 1, "operator" if n in operators else "agent", str(n), ("a",)) for n in range(len(vectors))]
    vector_of = dict(zip("abcd", AXES, strict=False)) | {str(n): it for n, it in enumerate(vectors)}
    return Trajectory(turns, vector_of, REGISTERS).analysis()


def test_registers_and_their_entropy():
    found = analysis(near([0] * 16 + [1] * 8 + [2, 3] * 4))
    assert found["registers"] == {"a": 0.5, "b": 0.25, "c": 0.125, "d": 0.125}
    assert (found["entropy"]["bits"], found["entropy"]["most"]) == (1.75, 2)
    assert [found["turns"][n]["entropy"] for n in (6, 15, 23, 31)] == [None, 0, 1, 1.5]


def test_drift_follows_a_rotation_away_from_the_goal_and_the_map_keeps_its_distances():
    angles = np.linspace(0, np.pi / 2, 20)
    vectors = (np.outer(np.cos(angles), AXES[0]) + np.outer(np.sin(angles), AXES[9])).astype(np.float32)
    found = analysis(vectors)
    assert [it["drift"] for it in found["turns"]] == pytest.approx(1 - np.cos(angles), abs=1e-3)
    first, last = (np.array([it["x"], it["y"]]) for it in (found["turns"][0], found["turns"][-1]))
    assert (np.linalg.norm(last - first), found["map"]["variance_shown"]) == pytest.approx((2**0.5, 1), abs=1e-3)


def test_a_cycle_has_its_period_across_blocks_and_a_traversal_has_none():
    assert analysis(near([n % 5 for n in range(300)]))["recurrence"] == {"rate": 295 / 300, "period": 5}
    assert analysis(near([0] * 300, noise=100))["recurrence"] == {"rate": 0, "period": None}
    assert analysis(near([7] * 10))["recurrence"] == {"rate": 0.9, "period": 1}
    once = analysis(near([*range(10), 2]))
    assert (once["turns"][-1]["repeats_step"], once["recurrence"]["period"]) == (3, None)


def test_phases_are_found_where_they_were_planted_and_not_in_noise():
    assert [measures.effective_rank(AXES[[n % k for n in range(16)]]) for k in (1, 4)] == pytest.approx([1, 4])
    planted = [0] * 30 + [*range(10, 40)] + [1] * 30 + [*range(40, 70)]
    wide, narrow, wide_again = analysis(near(planted))["phases"]["stretches"]
    assert [it["phase"] for it in (wide, narrow, wide_again)] == ["expansion", "compression", "expansion"]
    assert 30 < narrow["from_step"] < 60 < narrow["to_step"] < 90
    assert [it[0] for it in measures.phases([8, 4, 2, 2.5, 2])] == ["compression"]
    assert [it["phase"] for it in analysis(near([0] * 200, noise=1))["phases"]["stretches"]] == ["steady"]


@pytest.mark.parametrize(
    ("topics", "leader"),
    [
        ([n // 2 for n in range(24)], "operator"),
        ([(n + 1) // 2 for n in range(24)], "agent"),
        (range(24), "neither"),
        ([0] * 24, "neither"),
    ],
)
def test_who_brings_the_topics_leads(topics, leader):
    assert analysis(near(topics), operators=range(0, 24, 2))["lead"]["leader"] == leader


def test_separability_is_high_for_planted_classes_and_at_chance_for_shuffled_labels():
    labels = [n % 4 for n in range(200)]
    states = near(labels, noise=1)
    ratio, accuracy = measures.separability(states, labels)
    assert ratio == pytest.approx(51, rel=0.1) and accuracy == 1  # 1 + 50 a class × signal / noise
    ratio, accuracy = measures.separability(near([0] * 200, noise=1), labels)
    assert ratio == pytest.approx(1, abs=0.15) and accuracy == pytest.approx(0.25, abs=0.12)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 8, 32])
def test_too_few_turns_give_no_figure_and_identical_ones_no_nonsense(count):
    found = analysis(AXES[[0] * (count + 1)], operators=[0])
    drawn = picture.trajectory(found, 74)
    assert (found["phases"] is None) == (count < 32) == (f"needs 32 turns of the agent's; there are {count}" in drawn)
    assert (found["entropy"] is None) == (count < 8) and found["lead"] is None and "nan" not in drawn


def test_recurrence_needs_no_square_matrix():
    vectors = measures.unit(np.random.default_rng(0).normal(size=(5_000, 8)))
    tracemalloc.start()
    measures.returns(vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000**2 / 2
