"""A machine that fails around the agent. Its disk and its limits are those of a namespace of the test's own."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.faults.job import FINISHED, Job
from tests.support.agents import needs
from tests.support.model import call, run


class Machine:
    """Its `disk` is a small tmpfs."""

    def __init__(self, shell, disk):
        self._shell, self.pid, self.disk = shell, shell.pid, disk
        self.do(f"mount -t tmpfs -o size=16m small {disk} && mkdir {disk}/project")

    def do(self, command):
        print(f"{command}; echo $?", file=self._shell.stdin, flush=True)
        assert self._shell.stdout.readline() == "0\n"

    def outside(self, path):
        return Path(f"/proc/{self.pid}/root{path}")

    def fill(self, spare=0):
        self.do(f"cat /dev/zero >> {self.disk}/filler 2>/dev/null; truncate -s -{spare} {self.disk}/filler")

    def free(self):
        self.do(f"rm -f {self.disk}/filler")


@pytest.fixture
def machine(tmp_path, home, monkeypatch):
    needs("unshare")
    (disk := tmp_path / "disk").mkdir()
    monkeypatch.setenv("ME_HOME", str(disk / "me"))
    with subprocess.Popen(["unshare", "-Urm", "sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:
        yield Machine(shell, disk)


def test_a_disk_that_fills_up_loses_nothing(machine, nursery, model, rounds):
    """It holds the home and the workspace, and fills at a random request with a few blocks to spare."""
    where = {"inside": machine.pid, "cwd": machine.disk / "project"}
    for number, chance in enumerate(rounds(1)):
        job = Job(model, machine.outside(where["cwd"]), f"job{number}")
        moment, spare, reply = chance.randrange(4), chance.choice([0, 0, 1, 3, 10]) * 4096, model.replies[0]
        model.replies[moment] = lambda request, spare=spare, reply=reply: machine.fill(spare) or reply(request)
        ended = nursery.me("run", job.task, **where)
        assert FINISHED in ended.output or "No space left" in ended.output, ended.output
        assert job.requests < 20
        with nursery.cockpit("--continue", "Go on.", **where) as person:
            person.wait_for(lambda person=person: "space" in person.text or FINISHED in person.text)
        machine.free()
        ended = nursery.me("run", "--continue", "Go on.", **where)
        assert FINISHED in ended.output, ended.output
        job.check()
        nursery.clear()
        machine.do(f"rm -r {machine.disk}/me")


def test_no_watches_and_then_a_read_only_home(machine, nursery, model, workspace):
    machine.do("echo 0 > /proc/sys/user/max_inotify_watches")  # the namespace's, since it has a mount of its own
    job = Job(model, workspace, "unwatched")
    ended = nursery.me("run", job.task, inside=machine.pid)
    assert FINISHED in ended.output and "cannot be watched" in ended.output
    job.check()
    assert job.log.name in nursery.me("diff", inside=machine.pid).output

    nursery.clear()
    machine.do(f"mount -o remount,ro,bind {machine.disk}")
    assert "ME_HOME" in nursery.me("run", "Again.", inside=machine.pid).output
    with nursery.cockpit(inside=machine.pid) as person:
        assert person.wait_for_exit() == 1
        person.wait_for(lambda: "ME_HOME" in person.text.replace("\n", ""))
    assert "echo first" in nursery.me("steps", inside=machine.pid).output


def test_a_large_workspace_that_must_be_scanned_is_reported(me, model, workspace, monkeypatch):
    monkeypatch.setattr("me.boundary.checkpoints.inotify.SHARE_OF_WATCHES", 0)
    monkeypatch.setattr("me.boundary.checkpointing.SLOW_TO_SCAN", 1)
    (workspace / "file").touch()
    model.will(call("write_file", path="new", content=""))
    assert "Steps are slower" in me("run", "Do it.").stderr


def test_a_deleted_workspace(nursery, model, workspace):
    model.will(
        run("touch mine"),
        lambda _: shutil.rmtree(workspace) or run("ls", pane="other"),
        call("write_file", path="new", content="anew"),
        run("cat new", restart=True),
    )
    assert nursery.me("run", "Do it.").returncode == 0
    gone, replaced, restarted = model.requests[2:]
    assert "No such file" in gone.result and "has been deleted" in gone.news
    assert "restart it" in replaced.news and restarted.result.endswith("anew")
    nursery.assert_none_left()


def test_a_storm_of_resizes_under_a_jumping_clock_and_then_a_closed_terminal(nursery, model, workspace, rounds):
    for number, chance in enumerate(rounds(1)):
        job = Job(model, workspace, f"job{number}")
        with nursery.cockpit(job.task, clock=chance.random()) as person:
            deadline = time.monotonic() + 60
            while not job.finished:
                assert person.process.poll() is None and time.monotonic() < deadline, person.text
                person.resize(*(chance.choice([1, 2, chance.randint(3, most)]) for most in (300, 100)))
                person.look(chance.uniform(0, 0.05))
            person.resize(140, 40)
            person.see(FINISHED)
            job.check()
            assert all(map(job.succeeded, job.calls)), job.results

            job = Job(model, workspace, f"next{number}")
            person.type(f"{job.task}\n")
            moment = chance.randint(1, 3)
            person.wait_for(lambda job=job, moment=moment: job.requests >= moment)
            person.close_window()
            assert person.wait_for_exit() == 0
        nursery.assert_none_left()
        assert FINISHED in nursery.me("run", "--continue", "Go on.", clock=chance.random()).output
        job.check()
