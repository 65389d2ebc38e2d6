"""The screens as one instrument: how they look, and what all of them owe the operator."""

import re

from textual.widgets import Input

from me.app.screens.context import ContextView, Filling
from me.app.spending import Spent
from me.kernel.events import Metered
from tests.support.agents import needs
from tests.support.cockpit import seated
from tests.support.model import Raw, call, run, text, use
from tests.support.snapshots import matches_snapshot

MARKUP = "[b]x[/i]"
HOSTILE = f"{MARKUP}\x1b[2J\x1b]0;t\x07"
WITH_THE_TEXT = ("diff", "undo", "changes", "timeline", "context", "agents", "resume", "history")
WITHOUT = (
    *("help", "theme", "edittheme", "model", "goal", "fork", "body", "daemons", "interventions", "claims", "skill"),
    *("mcp", "local", "oss", "forecasts", "ontology"),
)


async def test_the_whole_cockpit_looks_as_it_did(workspace, model):
    needs("bwrap")
    (workspace / "sums.py").write_text("def add(a, b):\n    return a - b\n")
    edit = call("edit_file", path="sums.py", old="a - b", new="a + b")
    model.will(
        Raw([text("I look, and then **mend** it."), run("grep -n return sums.py"), edit], input_tokens=4_000),
        Raw([text("`add` now adds.")], "end_turn", input_tokens=5_000),
    )
    async with seated(workspace, (110, 26)) as seat:
        await seat.see("opus-")  # and not the server's address
        await seat.say("Mend the sum.")
        await matches_snapshot(seat, "cockpit", masks=[r"(?<=project  )….*/project", r"\$0\.\d\d"])
        await seat.pilot.resize_terminal(80, 24)
        await matches_snapshot(seat, "cockpit_small", seat.app.panels)
        filling = Filling(5_000, [("tool results", 3_000), ("tools", 1_500), ("your words", 500)], [("$ make", 2_000)])
        meter = Metered("opus", 5_000, 200_000, 9_000, 120, 0.048)
        await seat.app.push_screen(ContextView(filling, meter, [Spent("Mend the sum.", 2, 9_000, 120, 0.048)]))
        await matches_snapshot(seat, "context")


async def test_each_screen_fits_a_small_window_says_how_to_leave_and_shows_text_as_text(workspace, model):
    model.will(
        [text(HOSTILE), use("update_working_set", goals=[HOSTILE]), call("write_file", path="[b]x", content=HOSTILE)],
        f"## **Wrote** __it__ {HOSTILE}",
    )
    async with seated(workspace, (80, 24), prompt=HOSTILE) as seat:
        app = seat.app
        await seat.wait_for(lambda: len(model.requests) == 2 and app.status.activity == "idle")
        await seat.wait_for(lambda: app.agent.directory.steps.state().get("step") == 2)
        await seat.strike("ctrl+l")
        await seat.see("esc done")
        await seat.strike("escape")
        for name in (*WITH_THE_TEXT, *WITHOUT):
            await app.actions.perform(name)
            await seat.wait_for(lambda: app.screen.is_modal and re.search(r"esc (closes|cancels) ─╯", seat.text))
            if name in WITH_THE_TEXT:
                await seat.see(MARKUP)
            if name == "timeline":
                await seat.see("2   Wrote __it__")
            assert not re.search("[\x00-\x09\x0b-\x1f]", seat.text), name
            assert app.screen.region.contains_region(app.screen.query_one(".panel").region), name
            await seat.wait_for(lambda: not (isinstance(app.focused, Input) and app.focused.cursor_blink))
            await seat.strike("escape")
            await seat.wait_for(lambda: not app.screen.is_modal)
        await seat.pilot.resize_terminal(4, 8)
        await app.actions.perform("model")
        await seat.wait_for(lambda: app.screen.is_modal and app.focused)
        await seat.press("down", "pagedown", "pageup", "escape")
        await seat.wait_for(lambda: not app.screen.is_modal)


async def test_a_childs_screen_may_be_left_at_once_and_repeats_no_hint(workspace, model):
    (workspace / ".mcp.json").write_text('{"mcpServers": {"idle": {"command": "true"}}}')
    model.will(use("spawn_child_agent", name="scout", task="Look."))
    async with seated(workspace, prompt="x") as seat:
        await seat.see("/mcp has 1 server")
        await seat.wait_for(lambda: re.search("✓ scout +done", seat.text))
        await seat.app.actions.perform("children")
        seat.app.screen.dismiss(None)
        await seat.wait_for(lambda: not seat.app.screen.is_modal)
        await seat.app.actions.perform("children")
        await seat.wait_for(lambda: "Talk to scout" in seat.text and "Done." in seat.text)
        assert "/mcp has" not in seat.text
