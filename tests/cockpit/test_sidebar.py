import json
import re
import threading

from tests.support.cockpit import seated
from tests.support.model import run


async def enter(seat, text):
    await seat.see("enter saves")
    await seat.press(*text, "enter")


async def test_a_goal_typed_in_the_panel_reaches_the_next_request_undisturbed_by_live_updates(workspace, model):
    typing, saved = threading.Event(), threading.Event()
    model.will(lambda _: typing.wait(30) and run("false"), lambda _: saved.wait(30) and run("true"))
    async with seated(workspace) as seat:
        await seat.say("x")
        await seat.press("f6", "a")
        await seat.see("enter saves")
        await seat.press(*"Keep")
        typing.set()
        await seat.see("stress      0.05")
        await seat.press(*" it", "enter")
        saved.set()
        await seat.wait_for(lambda: len(model.requests) == 3)
    assert "[goals] - Keep it" in model.requests[2].news


async def test_goals_focus_and_sensors_by_keyboard(workspace, model, agent_folder):
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.press("f6")
        for goal in "ABC":
            await seat.press("a")
            await enter(seat, goal)
            await seat.see(f"◆ {goal}")
        await seat.press("down", "down", "]")
        await seat.wait_for(lambda: seat.place_of("◆ B") < seat.place_of("◆ A"))
        await seat.press("x")
        await seat.wait_for(lambda: "◆ A" not in seat.text)
        await seat.press("down", "down", "e")
        await enter(seat, "2")
        await seat.see("◆ B2")
        await seat.press("down", "down", "down", "d")
        await enter(seat, "no")
        await seat.see("⊘ C (no)")
        await seat.press("f")
        await enter(seat, "io")
        await seat.see("focus: io")
        await seat.see("f6 back")
        await seat.press("escape")
        await seat.wait_for(lambda: seat.app.prompt.has_focus and "f6 sidebar" in seat.text)
    saved = json.loads((agent_folder / "working_set.json").read_text())
    assert (saved["goals"], saved["completed_goals"]) == (["B2"], ["A"])


async def test_by_mouse_a_sensor_is_added_flares_and_is_removed_and_a_reflex_is_released(workspace, model):
    model.will(*[run("false")] * 4)
    async with seated(workspace) as seat:
        await seat.see("· cwd")
        await seat.see("momentum")
        await seat.pilot.click(offset=seat.place_of("+ sensor"))
        await enter(seat, "log")
        await seat.see("· log")
        (workspace / "log").write_text("ERROR [now]\n")
        await seat.see("▲ log")
        await seat.see("ERROR [now]")
        await seat.pilot.click(offset=seat.place_of("▲ log"))
        await seat.see("d·remove")
        await seat.pilot.click(offset=seat.place_of("d·remove"))
        await seat.wait_for(lambda: "▲ log" not in seat.text)

        seat.app.prompt.focus()
        await seat.wait_for(lambda: seat.app.prompt.has_focus)
        await seat.say("x")
        await seat.see("Done.")
        await seat.see("! require_preview")
        await seat.pilot.click(offset=seat.place_of("! require_preview"))
        await seat.see("r·release")
        await seat.pilot.click(offset=seat.place_of("r·release"))
        await seat.see("You released require_preview")


async def test_the_whole_body_is_visible_at_160_by_45_and_has_a_screen(workspace, model):
    (workspace / "docs").mkdir()
    model.will(run("cd docs", decision="To be safe."))
    async with seated(workspace) as seat:
        await seat.say("x")
        await seat.see("detected → docs")
        for shown in ("momentum", "Working set", "Sensorium", "safety 1.00", "decided at step 1"):
            await seat.see(shown)
        await seat.say("/body")
        await seat.wait_for(lambda: re.search(r"─ body ─.*\n.*Character", seat.text))


async def test_edited_files_reach_the_panels_and_an_invalid_one_is_reported(workspace, model, agent_folder):
    async with seated(workspace, mode=None) as seat:
        await seat.see("high trust")
        await seat.say("/goal Ship [it]")
        await seat.see("◆ Ship [it]")
        (agent_folder / "working_set.json").write_text(json.dumps({"goals": ["Rest"]}))
        await seat.see("◆ Rest")
        (agent_folder / "config.json").write_text('{"permission_mode": "plan"}')
        await seat.see("plan · bubblewrap")
        (agent_folder / "config.json").write_text('{\n"permission_mode": "wild"}')
        await seat.see("last good value")
        assert "plan · bubblewrap" in seat.text
