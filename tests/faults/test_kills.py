"""`kill -9` at random moments. A round is one kill, of each of the six victims."""

import json
import signal
import threading
import time
from contextlib import suppress

import psutil
import pytest

from me.kernel.actions import Call
from me.store.steps import Steps
from tests.faults.job import FINISHED, ODD_SERVER, Job, with_a_child
from tests.faults.nursery import assert_no_crash
from tests.support.model import run, use

MOST_KILLS_A_JOB = 4
HELPERS = {
    "odd_server.py": use("mcp__odd__filler_1"),
    "me.memory.helper": use("recall_memories", query="the port"),
    "me.cortex.local.helper": use("ask_model", model="local", prompt="Go on.", max_tokens=64),
    "me.toolkits.ontology.worker": use("ontology_ingest", path="people.csv"),
}
"""The end of each one's command line, and a call that needs it."""


def check_steps(me, job):
    """Each step that finished is listed as ended, and the last of them shows whole."""
    if job.past:
        ended = {it["gist"]: it["step"] for it in json.loads(me("steps", "--json").stdout) if it["ended_at"]}
        gists = ["; ".join(gist_of(it["name"], it["input"]) for it in calls)[:100] for calls in job.past]
        steps = [next((step for gist, step in ended.items() if gist.startswith(it)), None) for it in gists]
        assert all(steps), (gists, ended)
        last = json.loads(me("steps", str(steps[-1]), "--json").stdout)
        assert [it["id"] for it in last["events"] if it["type"] == "tool_finished"] == [it["id"] for it in job.past[-1]]
        assert last["state"] and last["sent"]


def gist_of(name, arguments):
    return gist_of(**arguments) if name == "use_tool" else Call("", name, arguments).gist


def check_undo(me, job, first_step):
    """The checkpoints know of each file that the job made, and going back and forth changes none."""
    files = {path: path.read_text() for path in (job.log, job.file) if path.exists()}
    said = me("undo", "-y", str(first_step)).output
    assert all(path.name in said for path in files), said
    me("redo", "-y")
    assert {path: path.read_text() for path in files} == files


def await_moment(process, job, chance, wait):
    """Some requests on, and then a little longer. With none, it is during the launch."""
    requests = chance.choice([0, 1, 1, 1, 2, 2, 3])
    wanted, pause = job.requests + requests, chance.uniform(0, chance.choice([0.01, 0.1]) if requests else 0.5)
    deadline = time.monotonic() + 60
    while job.requests < wanted and not job.finished and process.poll() is None:
        assert time.monotonic() < deadline
        wait(0.001)
    wait(pause)


def kill_run(nursery, job, chance, words):
    process = nursery.start("me", "run", *words)
    await_moment(process, job, chance, time.sleep)
    process.kill()
    assert process.wait() in (-9, 0), process.output
    assert_no_crash(process.output)
    return process.returncode == -9


def kill_cockpit(nursery, job, chance, words):
    with nursery.cockpit(*words) as person:
        await_moment(person.process, job, chance, person.watch)
        person.process.kill()
        assert person.process.wait() == -9, person.text
    return True


@pytest.mark.parametrize("kill", [kill_run, kill_cockpit])
def test_a_killed_agent_reopens_and_goes_on(kill, nursery, me, model, workspace, agent_folder, rounds, record_property):
    """The shipped daemons are at work too, and an order that each command sets off."""
    order = json.dumps({"watch": ["*.log"], "check": "cat *.log | wc -l; sleep 0.2"})
    assert me("orders", "add", "count", "--file", "-", "--grant", input=order).exit_code == 0
    steps = Steps(agent_folder)
    chances, jobs = rounds(2), 0
    for chance in chances:
        name = f"job{(jobs := jobs + 1)}"
        extras = [[], with_a_child(name), [use("store_memory", content=f"The name was {name}.")]]
        job, first_step = Job(model, workspace, name, chance.choice(extras)), steps.last() + 1
        for number in range(1, MOST_KILLS_A_JOB + 1):
            if kill(nursery, job, chance, ["--continue"] * bool(job.requests) + [job.task]):
                record_property("killed", kill.__name__.removeprefix("kill_"))
            nursery.assert_none_left()
            check_steps(me, job)
            if job.finished or number == MOST_KILLS_A_JOB or not (chance := next(chances, None)):
                break
        last = nursery.me("run", *["--continue"] * bool(job.requests), job.task)
        assert last.returncode == 0 and FINISHED in last.output, last.output
        job.check()
        assert not list(workspace.glob(".me-*"))
        if job.succeeded(job.calls[-2]):
            assert name in (agent_folder / "working_set.json").read_text()
        assert steps.state()["step"] == steps.last() == len(steps.numbers())
        check_undo(me, job, first_step)


def test_a_call_that_had_begun_is_not_run_again_and_a_draft_is_swept(nursery, me, model, workspace):
    model.will([run("echo once >> count; sleep 99"), run("touch never")], run("touch begun; sleep 99"))

    def stop_at(name, number, *words):
        process, deadline = nursery.start("me", "run", *words), time.monotonic() + 60
        while not (workspace / name).exists():
            assert process.poll(0.01) is None and time.monotonic() < deadline, process.output
        process.send_signal(number)
        process.wait()
        nursery.assert_none_left()
        return process

    stop_at("count", signal.SIGKILL, "Count.")
    (workspace / ".me-0123456789ab.tmp").write_text("as a kill during an edit leaves it")
    interrupted = stop_at("begun", signal.SIGINT, "--continue", "--json")
    assert "outcome is unknown" in model.requests[1].news
    assert {path.name: path.read_text() for path in workspace.iterdir()} == {"count": "once\n", "begun": ""}
    assert interrupted.returncode == 130
    events = [json.loads(line) for line in interrupted.output.splitlines() if line.startswith("{")]
    assert [event["ending"] for event in events if event["type"] == "run_ended"] == ["interrupted"]


@pytest.mark.parametrize("name", HELPERS)
def test_a_killed_helper_is_replaced(name, nursery, me, model, settings, workspace, rounds, record_property):
    """Each round's run calls on the helper again and again, and loses it once."""
    if "local" in name:
        pytest.importorskip("llama_cpp", reason="needs the extra `local`")
        from tests.local.tiny import tiny

        settings(local_model=str(tiny(workspace.parent / "tiny.gguf")), daemon_model="haiku")
    elif "odd" in name:
        assert me("mcp", "add", "odd", *ODD_SERVER).exit_code == 0
    (workspace / "people.csv").write_text("name,email\n" + "".join(f"Al Po{n},{n}@x.test\n" for n in range(50)))
    for chance in rounds(1):
        killed, afterwards = threading.Event(), []

        def reply(request, killed=killed, afterwards=afterwards):
            # The call that was under way may fail. The one after it must not.
            afterwards += [request.body["messages"][-1]["content"][0]] * killed.is_set()
            return "Done." if afterwards[2:] else {**HELPERS[name], "id": use("")["id"]}

        model.replies[:] = [reply] * 500
        process = nursery.start("me", "run", "--mode", "unrestricted", "Keep asking.")
        while not killed.is_set() and process.poll(chance.uniform(0, 0.6)) is None:
            for helper in [it for it, line in nursery.living().items() if line.endswith(name)][-1:]:
                with suppress(psutil.NoSuchProcess):
                    helper.kill()
                    killed.set()
        if killed.is_set():
            record_property("killed", name)
        process.wait()
        assert_no_crash(process.output)
        assert not afterwards or not afterwards[-1].get("is_error"), process.output
        nursery.assert_none_left()
