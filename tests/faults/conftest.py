"""FAULT_ROUNDS makes each seeded test here that long, with no time limit. FAULT_SEED chooses other rounds."""

import os
import random
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.faults.nursery import Nursery

ROUNDS = int(os.environ.get("FAULT_ROUNDS", 0))
SEED = int(os.environ.get("FAULT_SEED", 0))


def pytest_collection_modifyitems(items):
    for item in items if ROUNDS else ():
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.timeout(0))


@pytest.fixture
def rounds():
    """`for chance in rounds(3)` gives a generator for each of 3 rounds, or of as many as were asked for.

    A failure's output ends with the seed of its round, and that as FAULT_SEED makes it the first.
    """

    def each(usual):
        for seed in range(SEED, SEED + (ROUNDS or usual)):
            print(f"FAULT_SEED={seed}")
            yield random.Random(seed)

    return each


@pytest.fixture(scope="package")
def _nursery(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    with closing(Nursery(tmp_path_factory.mktemp("nursery"))) as nursery:
        yield nursery


@pytest.fixture
def nursery(_nursery, workspace, model, monkeypatch):
    monkeypatch.setenv("PWD", str(workspace))
    yield _nursery
    _nursery.clear()
