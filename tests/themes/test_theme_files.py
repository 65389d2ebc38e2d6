import json
import random

import pytest

from me.errors import Problem
from me.limbs.screen.interface import Look, Run
from me.themes.catalogue import FIELDS, Catalogue, built_in, parse, spell
from me.themes.palette import FOLDER, READABLE, contrast
from me.themes.stylesheet import textual_theme
from me.widgets.looks import strip_of

NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))


def test_contrast_is_wcags():
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    assert contrast("#777777", "#ffffff") == pytest.approx(4.48, abs=0.005)
    assert parse("dim", {"muted": "#333333"}).faint_inks()[0][:2] == ("muted", "background")


@pytest.mark.parametrize("name", NAMES)
def test_a_theme_is_whole_and_readable(name, monkeypatch):
    theme = built_in(name)
    assert parse(name, json.loads(spell(theme))) == theme
    assert theme.faint_inks() == []
    if not theme.native:
        assert all(contrast(theme.ansi[n], theme.background) >= READABLE for n in (*range(1, 7), *range(8, 15)))
        monkeypatch.setattr("me.themes.palette._in_force", theme)
        for look in (Look(0), Look(7), Look(15), Look(15, 4), Look(0, 2)):  # black, white, and the bars of mc and htop
            style = next(iter(strip_of([Run("x", look)], 1))).style
            assert contrast(style.color.name, style.bgcolor.name) >= 3


def test_each_theme_has_a_character_of_its_own():
    themes = [built_in(name) for name in NAMES]
    assert len({(it.frame, it.focus_frame, it.rule, it.texture) for it in themes}) == len(themes) >= 9
    assert "#" not in spell(built_in("terminal"))
    assert not textual_theme(built_in("paper")).dark


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"accent": }', "Line 2 is not JSON"),
        (b"[]", "one JSON object"),
        (b"[" * 60_000, "nests too deeply"),
        (b" " * 70_000, "over 64 KB"),
        (b'{"acent": "#ffffff"}', "Did you mean accent?"),
        (b'{"accent": "orange"}', "accent must be a colour"),
        (b'{"ansi": ["red"]}', "16 colours"),
        (b'{"frame": "wavy"}', "one of round"),
        (b'{"rule": "\\u001b"}', "one narrow character"),
        (b'{"extends": "../x"}', "extends must be one of"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_bad_file_is_explained(tmp_path, content, cause):
    (tmp_path / "themes").mkdir()
    (tmp_path / "themes" / "mine.json").write_bytes(content)
    with pytest.raises(Problem, match=rf"mine\.json: .*{cause}"):
        Catalogue(tmp_path).load("mine")


def test_any_value_is_refused_or_can_be_worn():
    chance = random.Random(1)
    values = [None, 1, True, "", "x", "red", "default", "#123456", "round", "日本", [], [""], [[]], {}, ["red"] * 16]
    worn = 0
    for _ in range(600):
        try:
            theme = parse("x", {chance.choice((*FIELDS, "extends")): chance.choice(values)})
        except Problem:
            continue
        worn += 1
        assert hash(theme) and textual_theme(theme).to_color_system().generate() and len(theme.textured(3, 9)) == 9
    assert worn > 50


def test_the_commands_list_and_choose(me, home):
    (home / ".me" / "themes").mkdir(parents=True)
    (home / ".me" / "themes" / "mine.json").write_bytes(b'\xef\xbb\xbf{"extends": "void",\r\n"description": "Mine"}')
    (home / ".me" / "themes" / "torn.json").write_text("{")
    assert me("theme", "use", "Blood Orange").exit_code == 0
    listed = {it["name"]: it for it in json.loads(me("theme", "list", "--json").output)}
    assert {"terminal-green", "deep-space", "quantum", "void", "high-contrast"} < listed.keys()
    assert [name for name, it in listed.items() if it["current"]] == ["blood-orange"]
    assert listed["mine"]["description"] == "Mine" and "Line 1" in listed["torn"]["problem"]
    assert "Did you mean quantum?" in me("theme", "use", "quantam").output
    assert me("theme", "use", "torn").exit_code != 0
    assert "* blood-orange" in me("theme", "list").output
    (home / ".me" / "cockpit.json").write_text("{oops")
    assert "Mend or delete it" in me("theme", "use", "void").output
    assert (home / ".me" / "cockpit.json").read_text() == "{oops"
