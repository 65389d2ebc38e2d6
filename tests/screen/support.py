"""Helpers for the screen tests: opening engines, reading screens and making random output."""

import pytest
from rich.cells import split_graphemes

from me.errors import Problem
from me.limbs.screen.engines import open_screen
from me.limbs.screen.interface import Look

each_engine = pytest.mark.parametrize("engine", ["ghostty", "pyte"])


def screen_after(engine, output="", columns=20, rows=5):
    try:
        screen = open_screen(columns, rows, engine)
    except Problem:
        pytest.skip("needs pyghostty")
    screen.feed(output.encode())
    return screen


def lines(screen):
    """Scrollback and screen."""
    return [screen.text(row) for row in range(-screen.history, screen.size[1])]


def painted(screen, row):
    """Each grapheme with its look, without the plain blanks at the end."""
    cells = [(text[start:end], look) for text, look in screen.runs(row) for start, end, _ in split_graphemes(text)[0]]
    while cells and cells[-1] == (" ", Look()):
        cells.pop()
    return cells


def snapshot(screen):
    cells = [painted(screen, row) for row in range(-screen.history, screen.size[1])]
    return {"lines": lines(screen), "cursor": screen.cursor, "modes": screen.modes, "cells": cells}


NARROW_WORDS = ["a", "moss", "the tide ", "0123456789abcdefghijklmnopq", " ", "é", "λx", "─┼─"]
WIDE_WORDS = ["日本", "한", "e\u0301", "🙂", "👍🏽", "👩\u200d🚀", "⚠\ufe0f", "🇳🇴", "น้ำ", "कि"]
STYLES = [
    *"0 1 2 3 4 7 8 9 21 22 23 24 27 28 29 31 39 42 49 95 104 4:3 4:0 1;33;44 ;1".split(),  # noqa: SIM905
    *"38;5;208 48;5;17 38;2;1;2;3 48;2;9;8;7;1 38:5:99 38:2::4:5:6 48:2:7:8:9 58;5;3 58:2::1:1:1".split(),  # noqa: SIM905
]
MODES = [1, 7, 25, 47, 1000, 1002, 1003, 1006, 1047, 1048, 2004]
# Ghostty departs from xterm on a column move in origin mode, a back tab from the last column, and a second 1049
# under a background colour. So these three come only in company.
GUARDED = ["\x1b[?6h\x1b[2;3Hin\x1b[6n\x1b[?6l", "\b\x1b[Z", "\x1b[49m\x1b[?1049h", "\x1b[?1049l"]
UNSEEN = ["\x1b]0;title\x07", "\x1b]8;;x\x1b\\", "\x1bP+q544e\x1b\\", "\x1b_Ga=q\x1b\\", "\x1b[>4;2m", "\x1b[2 q", "\a"]
QUERIES = ["\x1b[6n", "\x1b[5n", "\x1b[c", "\x1b[>c", "\x1b[?u", "\x1b[?2004$p", "\x1b[?2048$p", "\x1b[21t"]


def random_sequences(random, count, words):
    """Well-formed output for a screen of about 20 by 6."""
    pick, number = random.choice, random.randint
    makers = [
        *[lambda: pick(words)] * 5,
        lambda: pick(["\r\n", "\r\n", "\r", "\n", "\b", "\t"]),
        lambda: f"\x1b[{pick(STYLES)}m",
        lambda: f"\x1b[{pick(['', 1, 2, 3, 7, 30])}{pick('@ABCDEFGILMPSTX`abd')}",
        lambda: f"\x1b[{number(0, 7)};{number(0, 22)}{pick('HHfr')}",
        lambda: f"\x1b[{pick(['', 0, 1, 2])}{pick('JKK')}",
        lambda: f"\x1b[?{pick(MODES)}{pick('hl')}",
        lambda: "\x1b" + pick(["7", "8", "D", "E", "H", "M", "[s", "[u", "[4h", "[4l", "[r", "[3J", "(0lqk\x1b(B"]),
        lambda: pick(UNSEEN + QUERIES + GUARDED),
    ]
    return [pick(makers)() for _ in range(count)]
