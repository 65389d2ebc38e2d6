import random
import string

import pytest
from textual.keys import _character_to_key

from me.errors import Problem
from me.limbs.screen.input import encode_key, encode_mouse, encode_paste
from me.limbs.screen.interface import Modes

KEYS = {
    b"\r": ["enter", "Return", "<CR>", "ctrl+m"],
    b"\x1b": ["escape", "esc", "ESC", "ctrl+[", "ctrl+left_square_bracket"],
    b"\x03": ["ctrl+c", "Ctrl-C", "C-c", "^C", "<C-c>", "control+c"],
    b"\x00": ["ctrl+space", "ctrl+@", "ctrl+at"],
    b"\x1c": ["ctrl+backslash", "ctrl+\\"],
    b"\x1f": ["ctrl+underscore", "ctrl+/"],
    b"\t": ["tab"],
    b"\x7f": ["backspace"],
    b" ": ["space", " "],
    b"X": ["X", "shift+x"],
    "é".encode(): ["é"],
    b"\x1bx": ["alt+x", "M-x"],
    b"\x1b+": ["alt++", "alt+plus"],
    b"\x1b\x01": ["ctrl+alt+a"],
    b"\x1b[Z": ["shift+tab", "backtab"],
    b"\x1b[A": ["up", "ArrowUp"],
    b"\x1b[1;5D": ["ctrl+left"],
    b"\x1b[6~": ["pagedown", "page_down", "Page Down", "PgDn"],
    b"\x1bOP": ["f1"],
    b"\x1b[15~": ["f5"],
    b"\x1b[24;6~": ["ctrl+shift+F12"],
}


@pytest.mark.parametrize(("sent", "names"), KEYS.items())
def test_keys(sent, names):
    assert {name: encode_key(name, Modes()) for name in names} == dict.fromkeys(names, sent)


def test_every_name_that_textual_gives_a_character_sends_that_character():
    for character in string.punctuation + string.ascii_letters + string.digits + " €£§¿«":
        assert encode_key(_character_to_key(character), Modes()) == character.encode()


def test_application_cursor_mode_changes_only_plain_cursor_keys():
    modes = Modes(application_cursor=True)
    assert [encode_key(name, modes) for name in ("up", "end", "shift+up")] == [b"\x1bOA", b"\x1bOF", b"\x1b[1;2A"]


@pytest.mark.parametrize("name", ["", "ctrl+", "f99", "cat", "cancel", "hyper+x", ":wq", "x" * 5000])
def test_an_unknown_key_lists_the_known_ones(name):
    with pytest.raises(Problem, match=r"no key named .* enter, escape, .*pageup.*ctrl\+"):
        encode_key(name, Modes())


def test_a_paste_ends_its_lines_as_the_enter_key_does():
    assert encode_paste("a\tb\r\n潮\nc\rd", Modes()) == "a\tb\r潮\rc\rd".encode()


def test_a_paste_cannot_close_its_own_bracket():
    chance = random.Random(0)
    for _ in range(200):
        text = "".join(chance.choices(["\x1b[201~", "\x1b", "[201~", "\x9b201~", "\x03", "\x7f", "\ud800", "a"], k=8))
        sent = encode_paste(text, Modes(bracketed_paste=True)).decode()
        assert (sent[:6], sent[-6:]) == ("\x1b[200~", "\x1b[201~")
        assert sent[6:-6].isprintable()


@pytest.mark.parametrize(
    ("action", "button", "sgr", "legacy"),
    [
        ("press", 1, b"\x1b[<0;5;10M", b"\x1b[M %*"),
        ("release", 3, b"\x1b[<2;5;10m", b"\x1b[M#%*"),
        ("move", 2, b"\x1b[<33;5;10M", b"\x1b[MA%*"),
        ("move", 0, b"\x1b[<35;5;10M", b"\x1b[MC%*"),
        ("wheel_up", 0, b"\x1b[<64;5;10M", b"\x1b[M`%*"),
        ("wheel_down", 0, b"\x1b[<65;5;10M", b"\x1b[Ma%*"),
    ],
)
def test_mouse_actions(action, button, sgr, legacy):
    assert encode_mouse(action, button, 4, 9, Modes(mouse="motion", sgr_mouse=True)) == sgr
    assert encode_mouse(action, button, 4, 9, Modes(mouse="motion")) == legacy


@pytest.mark.parametrize(("mouse", "reported"), [("off", 0), ("click", 1), ("drag", 2), ("motion", 3)])
def test_each_mouse_mode_reports_one_action_more(mouse, reported):
    actions = [("press", 1), ("move", 1), ("move", 0)]
    assert [each for each in actions if encode_mouse(*each, 0, 0, Modes(mouse=mouse))] == actions[:reported]


def test_mouse_modifiers_and_far_columns():
    modes = Modes(mouse="click", sgr_mouse=True)
    assert encode_mouse("press", 1, 300, -2, modes, shift=True, alt=True, ctrl=True) == b"\x1b[<28;301;1M"
    assert encode_mouse("press", 1, 300, 0, Modes(mouse="click")) == b""
