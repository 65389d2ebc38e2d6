"""A flood fed in large pieces, whose early lines are skipped, against the same fed in small ones, which never are."""

import random

import pytest

from me.limbs.screen.backlog import GUSH_BYTES, MOST_BYTES, Backlog
from me.limbs.screen.interface import SCROLLBACK_LINES
from tests.screen.support import NARROW_WORDS, STYLES, WIDE_WORDS, painted, random_sequences, screen_after

WORDS = NARROW_WORDS + WIDE_WORDS
OPENINGS = ["\x1b[2;4r\x1b[6H", "\x1b[1;3r", "\x1b[?69h\x1b[3;9s", "\x1b[?1049h", "\x1b]0;", "\x1b[?104", "\x1b[?7l"]


def flood(chance):
    """Early lines are long and styled, so that what they leave behind would show."""
    styles = [f"\x1b[{it}m" for it in chance.sample(STYLES, 4)] + chance.choice([[], ["\x1b[0m"], ["\x1b[m"]])
    early = ["".join(chance.choices([*WORDS, *styles, "\t", "\r", "\n"], k=6)) for _ in range(2000)]
    return "\r\n".join([*early, *(f"é{n}" for n in range(SCROLLBACK_LINES + chance.randint(0, 4000)))])


def fed(output, piece):
    screen = screen_after("ghostty", rows=6)
    return screen, b"".join(screen.feed(output[at : at + piece]) for at in range(0, len(output), piece))


@pytest.mark.parametrize("seed", range(16))
def test_skipping_changes_nothing_that_can_be_seen(seed):
    chance = random.Random(seed)
    opening = OPENINGS[seed] if seed < len(OPENINGS) else "".join(random_sequences(chance, 10, WORDS))
    ending = chance.choice(["", "\x1b[6n", "".join(random_sequences(chance, 5, WORDS))])
    piece = GUSH_BYTES + chance.randrange(2000)
    output = opening.encode().rjust(piece) + (flood(chance) + ending).encode()
    (quick, answers), (slow, right_answers) = fed(output, piece), fed(output, GUSH_BYTES - 1)

    assert (answers, quick.modes, quick.cursor) == (right_answers, slow.modes, slow.cursor)
    # History is trimmed a page at a time, so its length depends on where the pages happen to end.
    assert quick.history == slow.history or min(quick.history, slow.history) > SCROLLBACK_LINES * 0.7
    oldest = -min(quick.history, slow.history)
    for row in {*range(oldest, oldest + 6), *range(oldest, 0, 97), *range(6)}:
        assert (painted(quick, row), quick.wraps(row)) == (painted(slow, row), slow.wraps(row)), row


def test_only_the_needed_lines_are_kept_with_the_styles_in_force():
    backlog = Backlog(2)
    for piece in (b"\x1b[1ma\r\n", b"\x1b[0mb\x1b[31m\r\n\x1b[", b"4mc\r\n", b"d\r\n", b"e\r\nf"):
        assert backlog.add(piece)
    assert backlog.output() == b"\x1b[0m\x1b[31m\x1b[4md\r\ne\r\nf"


@pytest.mark.parametrize(
    "piece", [b"\r\n\x1b[6n", b"\x1b[A\r\n", b"\b\r\n", b"x" * (GUSH_BYTES + 1), b"x" * MOST_BYTES + b"\r\n"], ids=len
)
def test_anything_else_is_refused(piece):
    backlog = Backlog(2)
    assert not backlog.add(piece)
    assert backlog.output() == b""
