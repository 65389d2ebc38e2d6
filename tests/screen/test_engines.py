import subprocess
import sys
import tracemalloc

import pytest

from me.limbs.screen.interface import SCROLLBACK_LINES, Look, Modes, Trait
from tests.screen.support import each_engine, lines, painted, screen_after


@each_engine
@pytest.mark.parametrize(
    ("parameters", "look"),
    [
        ("1;31;104", Look(1, 12, Trait.BOLD)),
        ("38;5;208;48;2;1;2;3;3", Look(208, (1, 2, 3), Trait.ITALIC)),
        ("4:3;38:2::9:8:7", Look((9, 8, 7), None, Trait.UNDERLINE)),
        ("2;7;8;9;58;5;1", Look(traits=Trait.DIM | Trait.REVERSE | Trait.CONCEAL | Trait.STRIKE)),
        ("1;2;4;32;22;4:0;39", Look()),
    ],
)
def test_looks_are_kept_on_the_screen_and_in_scrollback(engine, parameters, look):
    screen = screen_after(engine, f"\x1b[{parameters}m潮\x1b[m.")
    assert painted(screen, 0) == [("潮", look), (".", Look())]
    screen.feed(b"\n" * 5)
    assert painted(screen, -1) == [("潮", look), (".", Look())]


@each_engine
def test_erasing_paints_the_background(engine):
    assert painted(screen_after(engine, "\x1b[1;31;44m\x1b[K"), 0) == [(" ", Look(background=4))] * 20


@each_engine
def test_modes_follow_the_program_until_a_reset(engine):
    screen = screen_after(engine, "\x1b[?1;1049;2004;1000;1002;1006h\x1b[?25l")
    assert screen.modes == Modes(True, True, True, False, "drag", True)
    screen.feed(b"\x1bc")
    assert screen.modes == Modes()


@each_engine
@pytest.mark.parametrize("cluster", ["⚠\ufe0f", "👩\u200d🚀", "🇳🇴", "👍🏽"])
def test_an_emoji_takes_two_columns_even_after_a_reset(engine, cluster):
    screen = screen_after(engine, "\x1bc" + cluster)
    assert (screen.text(0), screen.cursor) == (cluster, (2, 0))


@each_engine
def test_scrollback_keeps_about_the_newest_ten_thousand_lines(engine):
    screen = screen_after(engine, "".join(f"{n}\r\n" for n in range(13_000)), columns=120)
    assert SCROLLBACK_LINES * 0.9 < screen.history <= SCROLLBACK_LINES
    assert lines(screen)[:-1] == [str(n) for n in range(12_996 - screen.history, 13_000)]
    screen.feed(b"\x1b[?1049h")
    assert screen.history == 0


@each_engine
def test_resizing_rewraps_lines_and_the_cursor_follows(engine):
    screen = screen_after(engine, "abcdefghijklmno\r\n$ ")
    screen.resize(6, 3)
    assert (lines(screen), screen.cursor) == (["abcdef", "ghijkl", "mno", "$"], (2, 2))
    assert [screen.wraps(row) for row in range(-1, 3)] == [True, True, False, False]
    screen.resize(20, 3)
    assert (lines(screen), screen.cursor) == (["abcdefghijklmno", "$", ""], (2, 1))


@each_engine
def test_the_shell_survives_a_resize_during_a_full_screen_program(engine):
    screen = screen_after(engine, "abcdefghijklmno\r\n$ \x1b[?1049heditor")
    screen.resize(10, 5)
    screen.feed(b"\x1b[?1049lls")
    assert lines(screen) == ["abcdefghij", "klmno", "$ ls", "", ""]


@each_engine
def test_a_cleared_screen_stays_clear_when_it_grows(engine):
    screen = screen_after(engine, "old\r\n" * 9 + "\x1b[H\x1b[2J$ ")
    screen.resize(30, 8)
    assert (screen.text(0), screen.cursor) == ("$", (2, 0))


@each_engine
def test_a_program_cannot_change_the_size(engine):
    screen = screen_after(engine, "\x1b[?40h\x1b[?3h\x1b[8;50;50t")
    screen.feed(b"x" * 21)
    assert (screen.size, screen.cursor) == ((20, 5), (1, 1))


@each_engine
def test_typing_dirties_one_row(engine):
    screen = screen_after(engine, "\r\n$ ")
    assert screen.take_dirty() == set(range(5))
    screen.feed(b"l")
    screen.runs(1)
    assert screen.take_dirty() == {1}
    assert screen.take_dirty() == set()


@each_engine
@pytest.mark.parametrize(
    ("query", "reply"),
    [
        (b"\x1b[3;4H\x1b[6n", b"\x1b[3;4R"),
        (b"\x1b[5n", b"\x1b[0n"),
        (b"\x1b[c\x1b[>c", b"\x1b[?62;22c\x1b[>1;0;0c"),
        (b"\x1b[?2027$p\x1b[?2004$p", b"\x1b[?2027;1$y\x1b[?2004;2$y"),
        pytest.param(b"\x1b[?1016$p", b"\x1b[?1016;0$y", id="pixel mouse"),
        pytest.param(b"\x1b[>1u\x1b[?u", b"", id="kitty keyboard"),
        pytest.param(b"\x1b_Gi=1,a=q,s=1,v=1,f=24;AAAA\x1b\\", b"", id="kitty graphics"),
        pytest.param(b"\x1b]2;words\x07\x1b[21t\x1b[20t", b"", id="title"),
        pytest.param(b"\x1b]52;c;?\x07\x1b]5522;type=read;Lg==\x1b\\", b"", id="clipboard"),
    ],
)
def test_replies(engine, query, reply):
    assert screen_after(engine).feed(query) == reply


@pytest.mark.parametrize("opening", ["\x1b]0;", "\x1bP", "\x1b_", "\x1b["])
def test_pyte_does_not_store_an_endless_sequence(opening):
    screen = screen_after("pyte", opening)
    tracemalloc.start()
    for _ in range(30):
        screen.feed(b"1" * 1000)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    screen.feed(b"\x1b\\ok")
    assert screen.text(0) == "ok"
    assert kept < 10_000


@each_engine
@pytest.mark.parametrize(
    "cluster", ["น้ำ", "क़ि", "❤\u200d🔥", "☝\u0301🏽", "ｶ\u0301ﾞ", "❤\u200d\x1b[m🔥", "\u0600\u0600漢"]
)
def test_a_cluster_may_widen_in_the_corner_below_a_scroll_region(engine, cluster):
    screen = screen_after(engine, "\x1b[1;2r\x1b[5;20H")
    for byte in f"{cluster}\x1b[H⚠\ufe0f".encode():
        screen.feed(bytes([byte]))
    assert screen.cursor == (2, 0)
    assert cluster[-1] in screen.text(4)


def test_a_closed_ghostty_screen_raises_and_does_not_crash():
    screen = screen_after("ghostty", "text")
    screen.close()
    screen.close()
    with pytest.raises(RuntimeError):
        screen.feed(b"late")


def test_without_pyghostty_auto_is_pyte_and_ghostty_is_a_problem():
    program = """
import sys
sys.modules["pyghostty"] = None
from me.errors import Problem
from me.limbs.screen.engines import open_screen
print(type(open_screen(80, 24)).__name__)
try:
    open_screen(80, 24, "ghostty")
except Problem as problem:
    print(problem)
"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert output.startswith("PyteScreen\n")
    assert "pyghostty is not installed" in output
