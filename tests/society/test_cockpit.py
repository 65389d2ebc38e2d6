import threading

from me.limbs.shell import Phase
from tests.society.family import cast, spawn
from tests.support.cockpit import seated
from tests.support.model import run, use


async def test_the_operator_answers_a_child_takes_its_pane_over_talks_to_it_and_stops_it(model, workspace):
    go_on = threading.Event()
    seen = cast(
        model,
        parent=[[spawn("kid"), spawn("slow")], "They are at it.", "One was stopped.", "Both have ended."],
        kid=[
            use("request_access", grant="env:FIRST", reason="I need it."),
            use("request_access", grant="env:SECOND", reason="This too."),
            lambda _: go_on.wait(30) and "Kid is through.",
            "Kid again.",
        ],
        slow=[run("sleep 99", timeout=99)],
    )
    async with seated(workspace) as seat:
        await seat.press("f12")
        await seat.see("There are no children.")
        assert "Children" not in seat.text
        await seat.say("Delegate.")
        await seat.see("Child kid: Widen the sandbox?")
        await seat.see("2 at work")
        await seat.answer("y")

        await seat.see("env:SECOND")
        await seat.wait_for(lambda: "? kid" in seat.text)
        await seat.press("f12")
        await seat.see("Talk to kid")
        await seat.answer("n")
        await seat.wait_for(lambda: len(seen["kid"]) == 3)
        assert "Granted" in seen["kid"][1].result and "refused" in seen["kid"][2].result

        assert not seat.app.screen_stack[0].is_current  # or each change to it would repaint this screen
        view = seat.app.screen.view
        await seat.wait_for(lambda: view.terminal.pane.shell.phase is Phase.READY)
        await seat.pilot.resize_terminal(80, 24)
        await seat.press("ctrl+t")
        await seat.wait_for(lambda: "Talk to kid" not in seat.text and view.terminal.size.width == 78)
        go_on.set()
        await seat.wait_for(lambda: not view.child.agent.operator.has_words and view.child.agent._last)
        await seat.press(*">x", "enter")
        await seat.wait_for((workspace / "x").exists)
        await seat.press("ctrl+t")
        await seat.see("kid  done")

        view.prompt.put("Once more.")
        await seat.press("enter")
        await seat.see("Kid again.")
        assert "Once more." in seen["kid"][3].news and "parent agent" not in seen["kid"][3].news.split("<me:")[0]

        await seat.press("f12")
        await seat.see("sleep 99")
        await seat.press("ctrl+c", "escape")
        await seat.pilot.resize_terminal(160, 45)
        await seat.see("slow: The operator stopped it.")
        await seat.wait_for(lambda: seat.app.status.activity == "idle")
        assert len(seat.app.screen_stack) == 1 and seat.app.prompt.has_focus
        assert "Kid again." in seen["parent"][-1].everything
