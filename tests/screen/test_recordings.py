"""Both engines show what tmux showed. `python -m tests.screen.record` makes the recordings."""

import json
import random

import pytest

from tests.screen.record import COLUMNS, PROGRAMS, RECORDINGS, ROWS, SEQUENCES
from tests.screen.support import each_engine, screen_after, snapshot

NAMES = [*PROGRAMS, *SEQUENCES, *(f"{name}_left" for name, (_, leave) in PROGRAMS.items() if leave)]
pytestmark = pytest.mark.parametrize("name", NAMES)


def replay(engine, name, chunk_size):
    screen = screen_after(engine, columns=COLUMNS, rows=ROWS)
    output = (RECORDINGS / f"{name}.bin").read_bytes()
    for start in range(0, len(output), chunk_size):
        screen.feed(output[start : start + chunk_size])
    return screen


@each_engine
def test_the_screen_matches_tmux(engine, name):
    screen = replay(engine, name, chunk_size=4096)
    assert {
        "cursor": list(screen.cursor),
        "alternate_screen": screen.modes.alternate_screen,
        "lines": [screen.text(row) for row in range(ROWS)],
    } == json.loads((RECORDINGS / f"{name}.json").read_text(encoding="utf-8"))


def test_the_engines_agree_on_colours_modes_and_scrollback(name):
    chunk_size = random.Random(name).randint(1, 9)
    assert snapshot(replay("pyte", name, chunk_size)) == snapshot(replay("ghostty", name, chunk_size))
