import json

from textual import events

from me.app.actions import ACTS, GROUPS
from me.kernel.events import Asked, Choice, Status
from tests.support.cockpit import seated
from tests.support.model import call, run
from tests.support.snapshots import matches_snapshot


async def drag(seat, start, end):
    """Through the app, as from a terminal; the pilot's own mouse goes round it."""
    for kind, (x, y) in ((events.MouseDown, start), (events.MouseMove, end), (events.MouseUp, end)):
        seat.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await seat.pilot.pause()


async def test_panels_are_arranged_by_mouse_and_key_and_stay_so(workspace, model, home):
    async with seated(workspace) as seat:
        app, terminal = seat.app, seat.app.terminal
        await seat.wait_for(lambda: terminal.pane)
        await drag(seat, (62, 10), (42, 10))
        await seat.wait_for(lambda: terminal.region.x == 43 and terminal.pane.display.size == (81, 41))
        assert app.prompt.has_focus
        await drag(seat, (150, 1), (2, 20))
        await seat.wait_for(lambda: app.sidebar.region.x == 0)
        await seat.pilot.click(offset=seat.place_of("▾ Route"))
        await seat.see("▸ Route +1")

        await seat.press("ctrl+l")
        await matches_snapshot(seat, "jump_keys", app.key_line)
        await seat.press("1", "ctrl+l", "down", "-", "2")
        await seat.wait_for(lambda: terminal.has_focus and terminal.region == (34, 1, 126, 19))
        await seat.press("ctrl+l", "z")
        await seat.wait_for(lambda: terminal.pane.display.size == (158, 41) and "zoom out" in seat.text)
        await seat.press("ctrl+l", "c", "escape")
        await seat.see("▸ [2] terminal")
        assert app.prompt.has_focus
        await seat.wait_for(lambda: '"terminal"\n    ],\n    "folded' in (home / ".me" / "cockpit.json").read_text())
    async with seated(workspace) as seat:
        await seat.see("▸ Route")
        await seat.pilot.click(offset=seat.place_of("[2] terminal"))
        await seat.wait_for(lambda: seat.app.terminal.region == (34, 1, 126, 19))
        seat.app.panels.enter("conversation")
        await seat.say("/layout debugging")
        await seat.wait_for(lambda: seat.app.sidebar.region == (112, 1, 48, 43))


async def test_in_a_small_window_nothing_is_covered_and_a_question_ends_a_zoom(workspace, model):
    async with seated(workspace, size=(80, 24)) as seat:
        app = seat.app
        await seat.wait_for(lambda: app.terminal.pane)
        await seat.press("f6")
        await seat.wait_for(lambda: app.sidebar.region.x == app.transcript.region.right == 48)
        assert app.terminal.pane.display.size == (78, 24)
        await seat.press("f6")
        await seat.say("/zoom terminal")
        await seat.wait_for(lambda: "Ask me anything" not in seat.text)
        app.question.show(Asked("1", "[b]Run[/]?", (Choice("y", "yes", "[red]allow"),), "rm \x1b[2J[link=x]y"))
        await seat.see("type its key")
        await matches_snapshot(seat, "question", app.question)


async def test_keys_are_changed_in_a_file_and_every_hint_follows(workspace, model, home):
    file = home / ".me" / "keys.json"
    file.parent.mkdir()
    file.write_text('{"takeover": "ctrl+b", "theme": "f11", "interrupt": "alt+s", "away": "alt+a"}')
    async with seated(workspace) as seat:
        for hint in ("ctrl+b take over", "ctrl+b takes over", "ctrl+b gives you"):
            await seat.see(hint)
        await seat.strike("alt+a", "alt+a", "/")
        await seat.see("esc closes")
        await seat.strike("escape")
        await seat.wait_for(lambda: "esc closes" not in seat.text and "alt+a" in seat.text)
        await seat.say("!sleep 99")
        await seat.see("alt+s stops it")
        await seat.strike("alt+s")
        await seat.see("stopped")
        seat.app.agent.bus.emit(Status("thinking"))
        await seat.see("alt+s interrupts")
        await seat.press("ctrl+b")
        seat.app.terminal.pane.type_as_operator(b"stty raw -echo; echo re''ady; head -c 2 | od -An -tx1; stty sane\r")
        await seat.see("ready")
        await seat.press("ctrl+t", "ctrl+l")
        await seat.see("14 0c")
        await seat.press("ctrl+b")
        file.write_text('{"takeover": "f1"}')
        await seat.see("keys.json")
        assert "ctrl+b take over" in seat.text
        file.write_text('{"takeover": "alt+t"}')
        await seat.see("alt+t takes over")

        await seat.press("f1")
        await seat.see("alt+t")
        listed = seat.app.screen.query_one("OptionList")
        assert listed.option_count > len(ACTS) + len(GROUPS)
        seat.app.screen.query_one("Input").value = "the layout"
        await matches_snapshot(seat, "help")
        seat.app.screen.query_one("Input").value = "zoom"
        await seat.press("enter")
        await seat.see("zoom out")


async def test_the_scrollback_is_searched_and_copied(workspace, model):
    model.will(run("clear; echo 'a [b]needle'; seq 500; echo NEEDLE two; seq 60"))
    async with seated(workspace) as seat:
        await seat.say("x")
        await seat.see("Done.")
        await seat.say("/scrollback [b]needl")
        await seat.see("│a [b]needle")
        await matches_snapshot(seat, "pane_search", seat.app.terminal)
        await seat.press("ctrl+y")
        await seat.wait_for(lambda: seat.app.clipboard == "a [b]needle")
        await seat.press("ctrl+u", *"le t")
        await seat.see("│NEEDLE two")
        await seat.press("x")
        await seat.see("no match")
        await seat.press("escape")
        await seat.say("/copypane 3")
        await seat.wait_for(lambda: seat.app.clipboard == "59\n60\n$")


async def test_a_newcomer_finds_all_on_the_screen(workspace, model, home):
    (workspace / "a.py").write_text("x = 1\n")
    model.will(call("write_file", path="b.py", content="y\n"), run("rm a.py", decision="Stale."))
    async with seated(workspace, size=(80, 24)) as seat:

        async def follow(hint, key):
            await seat.see(hint)
            await seat.press(key)

        await seat.see("/goal sets a goal, /theme changes the looks")
        await seat.say("/goal Ship")
        await seat.say("/theme paper")
        await follow("ctrl+t take over", "ctrl+t")
        await follow("ctrl+t hand back", "ctrl+t")
        await seat.say("x")
        await seat.answer("y")
        await seat.see("Done.")
        await follow("f8 undo", "f8")
        await follow("enter", "enter")
        await seat.wait_for((workspace / "a.py").exists)
    assert "Ship" in model.requests[0].everything
    assert json.loads((home / ".me" / "cockpit.json").read_text())["theme"] == "paper"
