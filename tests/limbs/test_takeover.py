import sys
import threading

import pytest

from me.kernel.events import Notice, ToolStarted
from me.kernel.intents import Away, HandBack, Say, TakeOver
from me.limbs.shell import Phase
from tests.support.agents import attended, until
from tests.support.model import run

# Like ssh, this keeps our terminal raw and asks on a terminal of its own.
BEHIND_A_RELAY = f"""{sys.executable} -c "import pty; pty.spawn(['bash', 'ask.sh'])" """


async def at_prompt(watched):
    pane = watched.agent.panes.get("main")
    await until(lambda: pane.shell.phase is Phase.READY)
    return pane


async def test_the_agent_waits_for_its_pane_and_learns_what_happened(workspace, model, shell):
    model.will(run("touch by-agent"))
    async with attended(workspace) as watched:
        pane = await at_prompt(watched)
        watched.send(TakeOver("main"))
        watched.send(Say("Go."))
        await until(lambda: watched.all(ToolStarted))
        pane.type_as_operator(b"echo $((6 * 7))-by-hand\r")
        await until(lambda: "42-by-hand" in pane.display.text())
        assert len(model.requests) == 1
        watched.send(HandBack("main"))
        await watched.end()
    assert model.results[0].startswith("Not done: the operator used main")
    assert "42-by-hand" in model.requests[1].news
    assert not (workspace / "by-agent").exists()


async def test_a_takeover_without_typing_only_delays_the_command(workspace, model):
    model.will(run("echo ran"))
    async with attended(workspace) as watched:
        watched.send(TakeOver("main"))
        watched.send(Say("Go."))
        await until(lambda: watched.all(Notice))
        watched.send(HandBack("main"))
        await watched.end()
    assert model.results == ["[exit 0]\nran"]


@pytest.mark.parametrize("half_typed", [b"echo half", b"echo 'open\r"])
async def test_what_the_operator_left_half_typed_does_not_join_the_command(workspace, model, shell, half_typed):
    model.will(run("echo whole"))
    async with attended(workspace) as watched:
        pane = await at_prompt(watched)
        pane.type_as_operator(b"not the operator's turn")
        watched.send(TakeOver("main"))
        pane.type_as_operator(half_typed)
        await until(lambda: half_typed.decode().strip() in pane.display.text())
        watched.send(HandBack("main"))
        await watched.do()
        assert "turn" not in pane.display.text()
    assert model.results == ["[exit 0]\nwhole"]


@pytest.mark.parametrize("command", ["bash ask.sh", BEHIND_A_RELAY])
async def test_a_password_calls_the_operator_and_reaches_neither_model_nor_disk(workspace, home, model, command):
    (workspace / "ask.sh").write_text('read -s -p "[sudo] password for dev: " word; echo; echo "${#word} letters"\n')
    model.will(run(command))
    async with attended(workspace) as watched:
        pane = await at_prompt(watched)
        watched.send(Say("Go."))
        await until(lambda: pane.needs_operator)
        assert watched.all(Notice)[-1].level == "attention"
        watched.send(TakeOver("main"))
        pane.type_as_operator(b"opensesame\r")
        watched.send(HandBack("main"))
        await watched.end()
    assert "10 letters" in model.results[0]
    assert "opensesame" not in model.requests[-1].everything + repr(watched.events)
    assert [path for path in home.rglob("*") if path.is_file() and b"opensesame" in path.read_bytes()] == []


async def test_the_end_of_an_open_loop_wakes_an_idle_agent(workspace, model):
    model.will(run("mkfifo go; cat go", timeout=0.2), "It runs.", "It has ended.")
    async with attended(workspace) as watched:
        await watched.do()
        await until(lambda: (workspace / "go").exists())
        (workspace / "go").write_text("built\n")
        assert (await watched.end(2)).text == "It has ended."
    assert "built" in model.requests[2].news


async def test_a_resize_reaches_the_program(workspace, model):
    model.will(run("stty size"))
    async with attended(workspace) as watched:
        watched.agent.panes.resize((91, 27), (91, 10))
        await watched.do()
    assert model.results == ["[exit 0]\n27 91"]


async def test_going_away_ends_the_wait_for_a_password(workspace, model):
    model.will(run("read -s -p 'Password: ' word"))
    async with attended(workspace) as watched:
        watched.send(Say("Go."))
        await until(lambda: watched.agent.panes.get("main").needs_operator)
        watched.send(Away(True))
        assert (await watched.end()).held == 1


async def test_an_end_that_comes_while_the_model_gives_its_answer_is_not_lost(workspace, model):
    noticed = threading.Event()

    def answer_late(request):
        (workspace / "go").write_text("")
        noticed.wait(30)
        return "It runs."

    model.will(run("mkfifo go; cat go", timeout=0.3), answer_late, "It has ended.")
    async with attended(workspace) as watched:
        watched.agent.bus.listen(lambda event: isinstance(event, Notice) and noticed.set())
        await watched.do()
        assert (await watched.end(2)).text == "It has ended."
