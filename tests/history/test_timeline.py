import json

from textual.app import App

from me.app.controls.run import RunControls
from me.history.views import Passage
from me.kernel.intents import Say
from me.store.agent import AgentDirectory
from me.widgets.pager import Pager
from tests.support.agents import attended
from tests.support.cockpit import seated
from tests.support.model import call, run
from tests.support.snapshots import matches_snapshot

NASTY = "[bold red]x[/] \x1b[2J"
SMALL = (80, 24)


async def do(seat, task, answer):
    await seat.say(task)
    await seat.see(answer)
    await seat.wait_for(lambda: seat.app.status.activity == "idle")


async def test_steps_are_seen_compared_restored_and_forked(workspace, model, agent_folder):
    write = call("write_file", path="a.txt", content="one\n")
    model.will(run(r"printf '\e[31mred\e[0m\n'"), write, f"Wrote {NASTY}", run("echo two >> a.txt"), "Added.")
    async with seated(workspace, SMALL, max_cost=3) as seat:
        await seat.press("f10")
        await seat.see("There are no steps yet")
        await do(seat, "Write a file.", "Wrote")
        await do(seat, "Add a line.", "Added.")
        await seat.wait_for((agent_folder / "steps/0005/state.json").exists)
        await seat.say("/timeline 3")
        await seat.see("Wrote [bold red]x[/] ␛[2J")
        await matches_snapshot(seat, "timeline")
        await seat.press("right")
        await seat.see("message 5 of 5")
        await seat.press("home")
        await seat.see('"max_tokens"')
        await seat.press("left_square_bracket", "3")
        await seat.see("pane main")
        await matches_snapshot(seat, "timeline_screen")
        await seat.press("4")
        await seat.see("confidence")
        await seat.press("c", "g", "4", "enter", "5")
        await seat.see("+two")
        await matches_snapshot(seat, "timeline_compare")
        await seat.press("c", "up", "r")
        await seat.see("Go back to before step 4")
        await seat.press("enter")
        await seat.see("Restored 1 path")
        assert (workspace / "a.txt").read_text() == "one\n"

        await seat.say("/timeline 4")
        await seat.see("timeline of project")
        await seat.press("f")
        await seat.see("Where shall")
        await matches_snapshot(seat, "fork")
        await seat.press("enter")
        await seat.wait_for(lambda: seat.app.actions.of(RunControls).next_launch)
    options, _ = seat.app.actions.of(RunControls).next_launch
    assert (options.workspace / "a.txt").read_text() == "one\ntwo\n"
    assert json.loads((agent_folder.with_name("project-at-4") / "config.json").read_text())["max_cost"] == 3
    async with seated(workspace, SMALL, options=options) as seat:
        await seat.see("Forked project-at-4 from step 4")
        assert "Added." not in seat.text
        model.will("Forked.")
        await seat.press("f10")
        await seat.see("forked from project at step 4")
        seat.app.send(Say("Go on."))
        await seat.see("5   › Go on.")


async def test_an_older_conversation_is_taken_up_and_a_held_agent_is_not(me, workspace, model, agent_folder):
    model.will(run("echo a | tee apple > both"), "About apples.", run("echo p | tee pear >> both"), "About pears.")
    model.will("Elsewhere.")
    for agent, task in ((None, "Apples [b]now[/b]?"), (None, "Pears?"), ("other", "Plums?")):
        async with attended(workspace, agent=agent) as watched:
            await watched.do(task)
    before = {path: path.read_bytes() for path in agent_folder.glob("conversations/*")}
    other = AgentDirectory(agent_folder.with_name("other"))
    other.own()
    async with seated(workspace, SMALL) as seat:
        await seat.say("/agents")
        await seat.see(f"pid {other.owner()}")
        await seat.press(*"plu", "enter")
        await seat.see("is in use by process")
        other.release()
        await seat.say("/resume")
        await seat.see("Apples [b]now[/b]?")
        await matches_snapshot(seat, "conversations", masks=[r" +\d+ (s|min) ago"])
        await seat.press(*"app", "enter")
        await seat.wait_for(lambda: seat.app.actions.of(RunControls).next_launch)
    options, _ = seat.app.actions.of(RunControls).next_launch
    async with seated(workspace, options=options) as seat:
        await seat.wait_for(lambda: "About apples." in seat.text and "About pears." not in seat.text)
        await seat.say("/changes")
        await seat.see("2 files changed")
        assert "both  +2 −0  another conversation changed it too" in seat.text
        await seat.strike("escape")
        await seat.wait_for(lambda: not seat.app.screen.is_modal)
        model.will("More apples.")
        await do(seat, "And?", "More apples.")
        taken_up = model.requests[-1]
        model.will("Afresh.")
        await seat.say("/new")
        await do(seat, "Figs?", "Afresh.")
    said = taken_up.everything
    assert ("About apples." in said, "About pears." in said, "come back to this" in said) == (True, False, True)
    assert all(path.read_bytes() == data for path, data in before.items())
    sent = me("steps", "5", "--sent", "--json")
    assert json.loads(sent.stdout) == taken_up.body
    assert json.loads(me("steps", "6", "--sent", "--json").stdout) == model.requests[-1].body


async def test_the_pager_reaches_every_row_of_long_and_wide_text():
    class Reader(App):
        def compose(self):
            yield pager

    def rows():
        return [pager.render_line(y).text[:-1].rstrip() for y in range(5)]

    pager = Pager()
    texts = ["word " * 30, "", "日本語" * 20, "x" * 2_100, "last"]
    async with Reader().run_test(size=(21, 5)):
        pager.put([Passage(text) for text in texts])
        seen = rows()
        while seen[-1] != "last":
            assert pager.render_line(4).text.endswith("↓")
            pager.scroll_lines(1)
            seen.append(rows()[-1])
        assert "".join(seen).replace(" ", "") == "".join(texts).replace(" ", "")
        pager.scroll_lines(5 - len(seen))
        assert rows() == seen[:5]
