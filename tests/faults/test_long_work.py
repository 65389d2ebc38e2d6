"""The short form of `benchmarks.endurance`, which also measures memory and disk."""

import psutil

from tests.faults.long_work import ROUND, call_at

ROUNDS, SLACK = 5, 4
"""A pool of threads may still grow a little."""


def test_threads_and_descriptors_do_not_grow_with_the_steps(me, model):
    process, used = psutil.Process(), []

    def reply(request):
        used.append((process.num_threads(), process.num_fds()))
        return call_at(len(used) - 1)

    model.will(*[reply] * (ROUNDS * ROUND))
    assert me("run", "Do it.").exit_code == 0
    for counts in zip(*used, strict=True):
        assert min(counts[-ROUND:]) <= max(counts[: 2 * ROUND]) + SLACK
