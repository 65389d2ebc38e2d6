"""FAULT_ROUNDS makes each seeded test here that long, with no time limit. FAULT_SEED chooses other rounds."""

import os
import random
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.faults.nursery import Nursery

ROUNDS = int(os.environ.get("FAULT_ROUNDS", 0))
SEED = int(os.environ.get("FAULT_SEED", 0))
NURSERY = pytest.StashKey()


def is_here(item):
    return item.path.is_relative_to(Path(__file__).parent)


def pytest_collection_modifyitems(items):
    for item in filter(is_here, items if ROUNDS else ()):
        item.add_marker(pytest.mark.timeout(0))


def pytest_terminal_summary(terminalreporter):
    reports = [it for kind in ("passed", "failed") for it in terminalreporter.getreports(kind)]
    kills = Counter(victim for it in reports for name, victim in it.user_properties if name == "killed")
    if ROUNDS and kills:
        terminalreporter.section(f"{kills.total()} kills")
        for victim, count in sorted(kills.items()):
            terminalreporter.line(f"{count:5}  {victim}")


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


@pytest.fixture
def nursery(request, tmp_path_factory, workspace, model, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    if NURSERY not in (stash := request.config.stash):
        stash[NURSERY] = Nursery(tmp_path_factory.mktemp("nursery"))
    monkeypatch.setenv("PWD", str(workspace))
    yield stash[NURSERY]
    stash[NURSERY].clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """One nursery serves this folder. Tests elsewhere expect to have no other child process."""
    try:
        return (yield)
    finally:
        if NURSERY in (stash := item.config.stash) and not (nextitem and is_here(nextitem)):
            stash[NURSERY].close()
            del stash[NURSERY]
