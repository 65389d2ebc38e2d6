"""`kill -9` at random moments. A round is one kill."""

import json
import threading
import time
from contextlib import suppress

import psutil
import pytest

from me.store.steps import Steps
from tests.faults.job import FINISHED, ODD_SERVER, Job, with_a_child
from tests.faults.nursery import assert_no_crash
from tests.support.model import use

MOST_KILLS_A_JOB = 4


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
def test_a_killed_agent_reopens_and_goes_on(kill, nursery, me, model, workspace, agent_folder, rounds):
    """The shipped daemons are at work too, and an order that each command sets off."""
    order = json.dumps({"watch": ["*.log"], "check": "cat *.log | wc -l; sleep 0.2"})
    assert me("orders", "add", "count", "--file", "-", "--grant", input=order).exit_code == 0
    steps = Steps(agent_folder)
    chances, kills, jobs = rounds(1), 0, 0
    for chance in chances:
        name = f"job{(jobs := jobs + 1)}"
        extras = [[], with_a_child(name), [use("store_memory", content=f"The name was {name}.")]]
        job, first_step = Job(model, workspace, name, chance.choice(extras)), steps.last() + 1
        for number in range(1, MOST_KILLS_A_JOB + 1):
            kills += kill(nursery, job, chance, ["--continue"] * bool(job.requests) + [job.task])
            nursery.assert_none_left()
            if job.finished or number == MOST_KILLS_A_JOB or not (chance := next(chances, None)):
                break
        last = nursery.me("run", *["--continue"] * bool(job.requests), job.task)
        assert last.returncode == 0 and FINISHED in last.output, last.output
        job.check()
        assert steps.state()["step"] == steps.last() == len(steps.numbers())
        check_undo(me, job, first_step)
    print(f"{kills} kills in {jobs} jobs")


def test_a_killed_helper_is_replaced(nursery, me, model, settings, workspace, rounds):
    """Each round's run calls on one helper again and again, and loses it once."""
    pytest.importorskip("llama_cpp", reason="needs the extra `local`")
    from tests.local.tiny import tiny

    settings(local_model=str(tiny(workspace.parent / "tiny.gguf")), daemon_model="haiku")
    assert me("mcp", "add", "odd", *ODD_SERVER).exit_code == 0
    (workspace / "people.csv").write_text("name,email\n" + "".join(f"Al Po{n},{n}@x.test\n" for n in range(50)))
    helpers = {
        "odd_server.py": use("mcp__odd__filler_1"),
        "me.memory.helper": use("recall_memories", query="the port"),
        "me.cortex.local.helper": use("ask_model", model="local", prompt="Go on.", max_tokens=64),
        "me.toolkits.ontology.worker": use("ontology_ingest", path="people.csv"),
    }
    for chance in rounds(1):
        name, asked = chance.choice(list(helpers.items()))
        killed, afterwards = threading.Event(), []

        def reply(request, asked=asked, killed=killed, afterwards=afterwards):
            # The call that was under way may fail. The one after it must not.
            afterwards += [request.body["messages"][-1]["content"][0]] * killed.is_set()
            return "Done." if afterwards[2:] else {**asked, "id": use("")["id"]}

        model.replies[:] = [reply] * 500
        process = nursery.start("me", "run", "--mode", "unrestricted", "Keep asking.")
        while not killed.is_set() and process.poll(chance.uniform(0, 0.6)) is None:
            for helper in [it for it, line in nursery.living().items() if line.endswith(name)][-1:]:
                with suppress(psutil.NoSuchProcess):
                    helper.kill()
                    killed.set()
        print(name, "killed" if killed.is_set() else "missed")
        process.wait()
        assert_no_crash(process.output)
        assert not afterwards or not afterwards[-1].get("is_error"), process.output
        nursery.assert_none_left()
