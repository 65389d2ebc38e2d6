"""When a panel paints, by a clock that the test winds."""

import asyncio

import pytest

from me.widgets.pacer import Pacer


async def paints(monkeypatch, changes, urgent=()):
    """The milliseconds at which it acts, given those at which something changes."""
    now, acted = 0, []
    pacer = Pacer(lambda: acted.append(now))
    with monkeypatch.context() as patched:
        patched.setattr(Pacer, "_lull_at", 0.0)
        patched.setattr(asyncio.get_running_loop(), "time", lambda: 1000 + now / 1000)
        for now in range(450):
            if now in changes:
                pacer.request(urgent=now in urgent)
            for _ in range(3):
                await asyncio.sleep(0)
    return acted


@pytest.mark.parametrize(
    ("changes", "urgent", "expected"),
    [
        pytest.param([10, 20, 30], [], [45], id="a step's events are painted after the last"),
        pytest.param(range(0, 300, 40), [], [15, 115, 215, 315], id="a stream gets ten frames a second"),
        pytest.param(range(1, 390, 5), [], [200, 400], id="a flood gets five"),
        pytest.param([0, 30, 32], [30], [15, 30, 47], id="an echo waits for nothing"),
    ],
)
async def test_a_paint_comes_in_the_first_lull(monkeypatch, changes, urgent, expected):
    assert await paints(monkeypatch, changes, urgent) == pytest.approx(expected, abs=3)
