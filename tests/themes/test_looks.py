import json
import os
import re
import subprocess
import sys

from textual import events

from me.limbs.screen.interface import Trait
from me.themes.catalogue import built_in
from me.themes.palette import READABLE, contrast, palette
from tests.support.cockpit import seated
from tests.support.model import run
from tests.support.snapshots import matches_snapshot
from tests.support.terminal import BIN, Person


def ground(seat):
    return seat.app.screen_stack[0].get_style_at(3, 3).bgcolor.name


def saved(home, name="cockpit.json"):
    path = home / ".me" / name
    return json.loads(path.read_text()) if path.exists() else {}


def faint_words(seat):
    return [
        (it.text, it.style.color.name, it.style.bgcolor.name)
        for strip in seat.strips
        for it in strip
        if re.search(r"[a-z]", it.text) and contrast(it.style.color.name, it.style.bgcolor.name) < READABLE
    ]


async def test_a_theme_is_previewed_dropped_chosen_and_there_at_the_next_launch(workspace, model, home):
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say("/theme")
        await matches_snapshot(seat, "theme_picker")
        await seat.press("up")
        await seat.wait_for(lambda: ground(seat) == built_in("blueprint").background and "╔═" in seat.text)
        await seat.press("escape")
        await seat.wait_for(lambda: ground(seat) == built_in("deep-space").background)
        assert saved(home) == {}
        await seat.say("/theme")
        await seat.press("down", "enter")
        await seat.wait_for(lambda: saved(home) == {"theme": "glacier"})
    async with seated(workspace, loaded=False) as seat:
        assert ground(seat) == built_in("glacier").background
        await seat.wait_for(lambda: seat.app.agent)


async def test_all_words_on_a_working_screen_are_readable_in_every_theme(workspace, model):
    (workspace / "a.py").write_text("x = 1\n")
    model.will(
        run("printf '\\e[31mred \\e[34mblue \\e[90mgrey \\e[37;44mbar\\e[0m\\n'; false"),
        run("rm a.py", decision="Stale."),
    )
    async with seated(workspace, size=(140, 30)) as seat:
        await seat.say("Go.")
        await seat.see("type its key")
        seat.app.transcript.say("# Head\n`code` [link](x)\n> quote\n```python\ndef f(): return 'a', 1  # why\n```")
        for n, name in enumerate(set(seat.app.preferences.catalogue.paths()) - {"terminal"}):
            seat.app.header.set_classes(("-low", "-medium")[n % 2])
            seat.app.preferences.wear(built_in(name))
            await seat.wait_for(lambda: ground(seat) == palette().background)
            await seat.pilot.pause(0)
            assert faint_words(seat) == [], name


async def test_the_terminal_theme_uses_no_colour_but_the_terminals(workspace, model, me):
    me("theme", "use", "terminal")
    async with seated(workspace) as seat:
        await seat.see("Describe a task")
        await seat.press("f1")
        await seat.see("/interrupt")
        shown = [it for strip in seat.strips for it in strip]
        assert [it for it in shown for hue in (it.style.color, it.style.bgcolor) if hue and hue.triplet] == []


async def test_a_theme_is_made_in_the_editor_and_then_follows_its_file(workspace, model, home):
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say("/edittheme void")
        await matches_snapshot(seat, "theme_editor")
        seat.app.post_message(events.Paste("#1"))
        await seat.see("accent must be a colour")
        await seat.press("ctrl+s")
        await seat.see("Not saved")
        seat.app.post_message(events.Paste("11111"))
        await seat.see('"accent": "#111111"')
        await seat.see("accent on surface has a contrast of 1.0")
        assert palette().accent == "#111111"
        await seat.press("escape")
        await seat.see("esc again")
        seat.app.screen.query_one("TextArea").text = '{"extends": "paper", "accent": "#aa0000"}'
        await seat.see("Valid")
        await seat.press("ctrl+s")
        await seat.wait_for(lambda: saved(home) == {"theme": "my-void"})
        assert saved(home, "themes/my-void.json")["accent"] == "#aa0000"

        file = home / ".me" / "themes" / "my-void.json"
        await seat.wait_for(lambda: file.write_text('{"background": "#010203"}') and ground(seat) == "#010203")
        file.write_text('{"[b]ground\\u001b[2J": 1}')
        await seat.see("[b]ground")
        assert ground(seat) == "#010203" and "\x1b" not in seat.text


async def test_the_windows_focus_restyles_nothing_but_picks_up_a_theme_chosen_elsewhere(workspace, model, me):
    async with seated(workspace) as seat:
        await seat.see("Describe a task")
        applied, apply = [], seat.app.stylesheet.apply
        seat.app.stylesheet.apply = lambda node, **more: applied.append(node) or apply(node, **more)
        for event in (events.AppBlur(), events.AppFocus(), events.AppBlur()):
            seat.app.post_message(event)
            await seat.pilot.pause()
        assert applied == [] and seat.app.prompt.has_focus and not seat.app.app_focus
        me("theme", "use", "moss")
        seat.app.post_message(events.AppFocus())
        await seat.wait_for(lambda: ground(seat) == built_in("moss").background)


def test_no_color_paints_no_colour(workspace, model, me):
    me("theme", "use", "quantum")
    with Person([BIN / "me-tui"], workspace, os.environ | {"NO_COLOR": "1"}, (80, 24)) as person:

        def runs():
            return [it for row in range(24) for it in person.screen.runs(row)]

        person.see("Describe a task")
        person.press("ctrl+t")
        person.type("printf '\\e[31m%s\\e[38;2;9;9;9m%s\\n' pla in\n")
        person.see("plain")
        assert {it.look[:2] for it in runs()} == {(None, None)}
        person.press("ctrl+t", "f1")
        person.wait_for(lambda: any("/interrupt" in it.text and it.look.traits & Trait.UNDERLINE for it in runs()))


def test_the_preferences_load_without_a_schema_library(workspace, me):
    me("theme", "use", "quantum")
    code = (
        "import sys, pathlib; from me.app.cockpit import *; app = Cockpit(Options(pathlib.Path()));"
        "print(app.preferences.theme.name, 'pydantic' in sys.modules, 'watchfiles' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "quantum False False\n"
