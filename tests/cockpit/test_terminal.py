import re

import pytest
from textual import events

from tests.support.agents import needs
from tests.support.cockpit import seated
from tests.support.model import run


async def test_only_a_held_pane_gets_keys_and_then_every_key_a_paste_and_the_windows_size(workspace, model):
    async with seated(workspace) as seat:
        await seat.pilot.click(seat.app.terminal)
        await seat.strike(*"zzz")
        await seat.pilot.pause()
        assert len(seat.app._notifications) <= 1
        await seat.take_over("stty raw -echo; echo re''ady; head -c 9 | od -An -tx1; stty sane; echo sa''ne again\r")
        await seat.see("ready")
        await seat.strike("ctrl+q", "escape", "ctrl+c", "tab", "ctrl+p", "é", "enter", "x")
        await seat.see("11 1b 03 09 10 c3 a9 0d 78")
        await seat.see("sane again")
        assert "zzz" not in seat.text

        await seat.pilot.resize_terminal(80, 24)
        await seat.wait_for(lambda: seat.app.terminal.pane.display.size == (78, 20))
        seat.app.terminal.pane.type_as_operator(b"stty size\r")
        await seat.wait_for(lambda: re.search(r"20 78.*\n│\$ ", seat.text))
        seat.app.post_message(events.Paste("touch one\x1b[201~\ntouch two\n"))
        await seat.see("touch two")
        assert list(workspace.iterdir()) == []


@pytest.mark.parametrize("engine", ["ghostty", "pyte"])
async def test_colour_wide_characters_scrollback_selection_and_copy(workspace, model, settings, engine):
    settings(screen_engine=engine)
    async with seated(workspace) as seat:
        await seat.take_over("clear; printf 'a\\e[38;2;1;2;3m日本\\e[0mz %0100d\\n' 7; seq 60\r")
        await seat.see("│60")
        await seat.press("shift+pageup")
        await seat.see("a日本z")
        x, y = seat.place_of("a日本z")
        assert seat.app.screen.get_style_at(x + 1, y).color.triplet == (1, 2, 3)
        await seat.pilot.mouse_down(offset=(x + 1, y))
        await seat.pilot.hover(offset=(x, y + 2))
        await seat.pilot.mouse_up(offset=(x, y + 2))
        await seat.wait_for(lambda: seat.app.clipboard == f"日本z {7:0100d}\n1")


async def test_the_mouse_reaches_a_program_that_asks_for_it(workspace, model):
    needs("vim")
    (workspace / "f").write_text("alpha\nbravo\ncharlie\n")
    async with seated(workspace) as seat:
        await seat.take_over("vim -u NONE -N -c 'set mouse=a ttymouse=sgr' f\r")
        await seat.see("bravo")
        await seat.pilot.click(offset=seat.place_of("vo"))
        await seat.press("x")
        await seat.see("brao")


async def test_tabs_follow_the_agent_and_the_operator_can_open_turn_and_close(workspace, model):
    model.will(run("echo in-main"), run("echo serving-$((1 + 1)); sleep 99", pane="server", timeout=0.2))
    async with seated(workspace) as seat:
        await seat.say("x")
        await seat.see("● server: `echo")
        await seat.see("serving-2")
        await seat.pilot.click(offset=seat.place_of("main │"))
        await seat.see("│in-main")
        await seat.press("ctrl+n")
        await seat.see("◆ yours1")
        await seat.press("ctrl+t")
        await seat.say("/close")
        await seat.wait_for(lambda: "yours1" not in seat.text)


@pytest.mark.parametrize("first", [["ctrl+t"], []])
async def test_a_password_prompt_calls_the_operator_to_its_pane(workspace, model, first):
    model.will(run("read -s -p 'Password: ' word; echo ${#word} letters", pane="login"))
    async with seated(workspace) as seat:
        await seat.say("x")
        await seat.see("password wanted")
        await seat.press(*first, *"abc", "enter", "ctrl+t")
        await seat.see("Done.")
    assert "3 letters" in model.results[0]


async def test_the_end_of_a_flood_is_shown_though_no_prompt_follows(workspace, model):
    async with seated(workspace) as seat:
        await seat.take_over("seq 1400001 1600000; read\r")
        await seat.wait_for(lambda: all(str(n) in seat.text for n in range(1599980, 1600001)))
