import json

from me.kernel.events import Asked, Notice
from me.kernel.events.scaffold import Paced
from me.kernel.intents import Say
from me.scaffold.salute import salute_file
from tests.support.agents import attended, until
from tests.support.cockpit import seated
from tests.support.model import Raw, call, run, use


async def test_pace_falls_to_an_emergency_that_stops_and_rises_with_the_operators_words(
    workspace, model, me, agent_folder
):
    me("layers", "off", "supervisor")
    model.will(*[run("touch a/b")] * 8, Raw([call("read_output")], input_tokens=10**7))
    async with attended(workspace, max_cost=1000) as watched:
        ended = await watched.do()
        assert (ended.ending, len(model.requests)) == ("stopped", 8)
        assert "No such file" in model.requests[5].everything
        report = salute_file(agent_folder)
        await until(lambda: (report.value.status.state, report.value.status.pace) == ("stopped", "emergency"))
        assert (await watched.do("Go on.")).ending == "done"
    levels = [it.level for it in watched.all(Paced)]
    levels = [level for level, before in zip(levels, ["primary", *levels], strict=False) if level != before]
    assert levels == ["alternate", "contingent", "emergency", "primary", "contingent", "primary"]


async def test_status_tells_the_truth_at_work_at_rest_and_after_a_crash(workspace, model, me, agent_folder):
    assert me("status").exit_code == 1
    model.will(*(run(f"echo {n}") for n in range(5)), run("rm -r src", decision="Unused."), "Left alone.")
    report = salute_file(agent_folder)
    async with attended(workspace) as watched:
        assert "no report yet" in me("status").stdout
        watched.send(Say("Tidy up."))
        await until(lambda: watched.all(Asked) and report.value.status.state == "waiting")
        waiting, at_work = report.path.read_text(), json.loads(me("status", "--json").stdout)
        await watched.answer("no")
        await watched.end()
    assert at_work["running"]
    assert at_work["activity"] == {"request": "Tidy up.", "last_call": "$ rm -r src", "step": 6, "steps_taken": 6}
    assert at_work["location"]["cwd"] == str(workspace)
    assert "not running; last report: done" in me("status", "--agent", "project").stdout
    report.path.write_text(waiting)
    assert "not running; its process ended while it was waiting" in me("status").stdout


async def test_canaries_of_one_kind_add_up_and_scattered_ones_do_not(workspace, model):
    def canary(text):
        return use("staging_note", category="canary", text=text, why="It may matter.")

    scattered = [canary("The disk is at 81%"), canary("One test was flaky"), *(run(f"echo {n}") for n in range(4))]
    model.will(*scattered, canary("Swap is in use"), canary("The disk is at 93%"))
    async with attended(workspace) as watched:
        await watched.do()
    (flag,) = [it for it in watched.all(Notice) if it.layer == "canary"]
    assert "2 canary notes on resources" in model.requests[-1].news
    assert flag.evidence.splitlines()[1:] == ["Swap is in use", "The disk is at 93%"]


async def test_the_screen_shows_earlier_and_live_interventions_and_switches_a_layer(workspace, model, me):
    model.will(call("bash", command="echo [red]one"), "First.", *[run("echo same")] * 3, "Second.")
    async with attended(workspace) as watched:
        await watched.do()
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say("/interventions")
        await seat.see('Sent: bash {"command": "echo [red]one"}')
        seat.app.send(Say("Again."))
        await seat.see("supervisor   Dead end: `$ echo same`")
        await seat.press("tab", "space")
        await seat.see("○ off  supervisor")
        await seat.see("integrity")
    assert {"layer": "supervisor", "on": False}.items() <= json.loads(me("layers", "--json").stdout)[0].items()
