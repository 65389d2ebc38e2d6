import asyncio
import json
import re
import subprocess
import sys

from me.kernel.events import Notice
from me.kernel.events.daemons import DaemonsChanged
from me.unconscious.folder import Log
from tests.memory.support import wait_for
from tests.support.agents import until
from tests.support.cockpit import seated
from tests.support.model import Model, Refusal, call, run, use
from tests.support.snapshots import matches_snapshot


async def test_a_failing_daemon_restarts_with_back_off_and_then_rests(mind, model, me, monkeypatch):
    monkeypatch.setattr("me.unconscious.daemon.MOST_RESTARTS", 2)
    model.daemon = Refusal(400, "no credit")
    mind.add("frail")
    async with mind.awake() as watched:
        await mind.sees("frail", state="failed", note="Restart it once mended")
        assert len(model.asides) == 3 and len([it for it in watched.all(Notice) if "no credit" in it.text]) == 1
        model.daemon = "Mended."
        await asyncio.to_thread(me, "daemon", "restart", "frail")
        await mind.sees("frail", state="running", output="Mended.")
    errors = [it["message"] for it in json.loads(me("daemon", "journal", "--level", "error", "--json").stdout)]
    assert "restarts in 0.02 s" in errors[0] and "restarts in 0.04 s" in errors[1]


async def test_the_command_line_and_the_tools_act_on_a_running_agent_and_the_operator_outranks_it(mind, model, me):
    mind.ship()

    async def command(*words):
        return (await asyncio.to_thread(me, "daemon", *words)).output

    def up():
        return {it.name for it in watched.all(DaemonsChanged)[-1].daemons if it.state in ("starting", "running")}

    async with mind.awake() as watched:
        assert up() == {"danger-assessment", "situation-summary", "focus-updater"}
        assert "is stopped" in await command("stop", "focus-updater")
        await command("disable", "situation-summary")
        assert up() == {"danger-assessment"}
        await command("runlevel", "normal")
        model.will(
            use("change_runlevel", level="full"),
            use("daemon_ctl", action="enable", name="situation-summary"),
            use("daemon_ctl", action="start", name="self-reflection"),
            use("change_runlevel", level="minimal"),
            use("step_unconscious"),
            use("journal_query", name="danger-assessment"),
            use("daemon_list"),
        )
        await watched.do()
        assert all("operator" in it for it in model.results[:3]) and up() == {"danger-assessment"}
        assert "danger-assessment: note" in model.results[4] and "danger-assessment: note" in model.results[5]
        assert "disabled" in model.results[6] and "To add one" in model.results[6]
        assert "note" in await command("run", "self-reflection")
        await command("shutdown")
        model.will(use("run_pipeline", name="danger-assessment"))
        await watched.do()
        assert up() == set() and "has shut the daemons down" in model.results[-1]
        await command("boot", "--level", "full")
        assert len(up()) == 4
        await command("shutdown")
    async with mind.awake() as watched:
        assert len(up()) == 4
    assert "no daemon named 'x'" in me("daemon", "stop", "x").stderr


def test_the_agent_cannot_give_a_daemon_a_dearer_model_or_the_lowest_runlevel(mind, play):
    def write(name, **more):
        content = json.dumps({"prompt": "Watch.", "trigger": "on_demand", **more})
        return call("write_file", path=str(mind.path / f"pipelines/{name}.json"), content=content)

    mind.add("theirs", "on_demand", model="opus", runlevel="minimal")
    dear, lowest, cheap, _, kept = play(
        write("mine", model="opus"),
        write("mine", runlevel="minimal"),
        write("mine", model="haiku"),
        call("read_file", path=str(mind.path / "pipelines/theirs.json")),
        write("theirs", model="opus", runlevel="minimal"),
    )
    assert "only the operator" in dear and "only the operator" in lowest and "Not written" not in cheap + kept
    assert "Watch." in (mind.path / "pipelines/theirs.json").read_text()


def test_boot_runs_daemons_with_no_cockpit_until_shutdown(mind, me, model, workspace):
    mind.add("watcher", sources=["in"])
    command = [sys.executable, "-c", "from me.app.cli import me; me()", "daemon", "boot"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as booted:
        try:
            wait_for(lambda: "matches no file" in me("daemon", "list").stdout)
            (workspace / "in").write_text("news")
            wait_for(lambda: "“note 1”" in me("daemon", "list").stdout)
            me("daemon", "shutdown")
            assert booted.wait(30) == 0 and "watcher running: note 1" in booted.stderr.read()
        finally:
            booted.kill()


async def test_beside_a_local_server_daemons_stay_off_until_they_are_given_a_model(mind, model, settings, monkeypatch):
    model.pages["/props"] = {"default_generation_settings": {"n_ctx": 32768}}
    model.pages["/v1/models"] = {"data": [{"id": "qwen"}]}
    mind.add("idle", "every_step", "{actions}")
    model.will(run("true"), use("ask_model", model="haiku", prompt="?"))
    with Model() as other:
        async with mind.awake() as watched:
            await watched.do()
            await mind.sees("idle", state="stopped", note="evict its cache")
            assert not model.asides and "No model named 'haiku'" in model.results[1]
            monkeypatch.setenv("OTHER_KEY", "key-for-the-other")
            listed = {"model": "small", "base_url": other.url, "api_key_env": "OTHER_KEY", "good_for": "logs"}
            settings(models={"spare": listed}, daemon_model="spare")
            await mind.sees("idle", state="running")
            model.will(use("ask_model", model="spare", prompt="Sum it up."))
            await watched.do()
            await until(lambda: other.asides)
        other.shutdown()
    assert "spare (logs)" in model.requests[-1].everything and model.results[-1].startswith("Summary")
    assert "key-for-the-other" in str(other.summaries[0].headers) and "test-server" not in str(
        other.summaries[0].headers
    )


def test_a_log_stays_bounded_and_keeps_the_newest(tmp_path):
    log = Log(tmp_path / "log.jsonl", 2_000)
    for number in range(500):
        log.add({"n": number})
    numbers = [it["n"] for it in log]
    assert numbers == list(range(numbers[0], 500)) and sum(it.stat().st_size for it in tmp_path.iterdir()) < 4_200


async def test_the_cockpit_shows_and_commands_the_tree(mind, model, workspace, meaning):
    mind.add("database", "on_demand", description="SQL queries and migrations")
    mind.add("styles", "on_demand", description="CSS and layout", priority=6)
    model.daemon = "[bold]No index[/] on \x1b[31morders."
    async with seated(workspace) as seat:
        await seat.see("/local gives")
        await seat.say("/focus A slow Postgres query")
        await seat.wait_for(lambda: re.search(r"database +1\.0 +0%.*\n.*styles +0\.1", seat.text))
        await seat.press("f5", "r")
        await seat.see("[bold]No index[/] on ␛[31morders.")
        await seat.see("1 run")
        await matches_snapshot(seat, "daemons", masks=[r"\$[\d.]+", r"\d+(?= of 400,000)"])
        (mind.path / "pipelines/typo.json").write_text("{")
        await seat.see("Mend the JSON")
        await seat.press("x", "right")
        await seat.see("stopped · no focus routes it")
        await seat.see('"prompt": "I am database. "')
        await seat.press("l", "right")
        await seat.see("runlevel full")
        await seat.see("database: stopped: on request")
        await seat.press("m")
        await seat.see("Download Qwen")
        await seat.press("down", "enter", *"none.gguf", "enter")
        await seat.see("Not now")
        await seat.wait_for(lambda: "Starting" not in seat.text and "model pull" in seat.text)
