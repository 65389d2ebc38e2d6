import json
import subprocess
import sys

from me.store.agent import AgentDirectory
from tests.memory.support import wait_for
from tests.support.cockpit import seated
from tests.support.model import use


async def test_an_order_notices_a_failing_check_escalates_and_appears_in_the_briefing(workspace, model, me, order):
    (workspace / "health").write_text("ok")
    check, rules = "cat health; grep -q ok health", [{"status": "failure", "level": 4}]
    proposal = {"watch": ["health"], "check": check, "rules": rules, "authority": "investigate"}
    model.will(use("scheduler", action="propose", name="api", order=proposal), "Proposed.", "The pool is exhausted.")
    async with seated(workspace) as seat:
        bells = []
        seat.app.bell = lambda: bells.append(1)
        await seat.say("Keep an eye on the API.")
        await seat.see("Proposed.")
        await seat.say("/orders")
        await seat.see("failure → 4, urgent")
        await seat.answer("y")
        await seat.wait_for(lambda: "all is well" in me("orders", "list").stdout)
        await seat.press("f9")
        (workspace / "health").write_text("[b]503[/b]")
        await seat.see("api: The pool is exhausted.")
        assert len(bells) == 1 and len(model.requests) == 3
        [item] = json.loads(me("briefing", "--json").stdout)
        assert (item["order"], item["level"], item["output"]) == ("api", 4, "[b]503[/b]")
        await seat.press("f9")
        await seat.see("Urgent: api failed with exit 1")
        await seat.see("│ [b]503[/b]")
        await seat.wait_for(lambda: "has not recovered" in me("briefing").stdout)
    order("gate", check="false", rules=[{"status": 1, "level": 3}])
    async with seated(workspace) as seat:
        await seat.see("gate failed with exit 1 (decision required)")
    async with seated(workspace) as seat:
        await seat.see("Decision required: gate failed with exit 1, and is paused")
        await seat.say("/orders")
        await seat.answer("r")
        await seat.see("gate is resumed")
    assert len(model.requests) == 3


def test_boot_keeps_the_orders_and_steps_aside_for_a_run(me, model, order, home, workspace, agent_folder):
    order("api", check="echo '$(touch x)'; false", rules=[{"status": "failure", "level": 4}])
    directory, notified = AgentDirectory(agent_folder), home / "notified"
    boot = ["daemon", "boot", "--level", "halt", "--notify", "cat >> notified"]
    command = [sys.executable, "-c", "from me.app.cli import me; me()", *boot]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as booted:
        try:
            wait_for(lambda: notified.exists() and "api failed with exit 1 (urgent)" in notified.read_text())
            assert me("run", "Hello.").stdout == "Done.\n"
            wait_for(lambda: directory.owner() == booted.pid)
            assert "Urgent: api failed" in me("orders", "run", "api").stdout
            assert "already runs" in me("daemon", "boot", "--level", "halt", "--wait").stderr
            directory.own()
            assert "in use by process" in me("run", "Hello.").stderr
            me("daemon", "shutdown")
            assert booted.wait(30) == 0
            directory.release()
            said = booted.stderr.read()
        finally:
            booted.kill()
    assert said.count("ATTENTION orders: api") == said.count("Standing aside") == 2 and "Traceback" not in said
