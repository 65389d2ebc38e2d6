import fcntl
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from me.boundary.checkpoints import Limits
from me.errors import Problem
from tests.checkpoints.project import actions, conflicts

NOISE = "head -c 100000 /dev/urandom > "


def test_the_store_is_private(project):
    project.step("echo KEY=1 > .env")
    assert [path for path in [project.store, *project.store.iterdir()] if path.stat().st_mode & 0o077] == []


def test_a_newer_format_is_refused_untouched(project):
    project.step("touch a")
    project.reopen()
    (project.store / "format").write_text("2\n")
    stored = {path: path.read_bytes() for path in project.store.iterdir()}
    assert project.step("touch b") == []
    assert "newer" in project.checkpoints.unavailable
    with pytest.raises(Problem, match="upgrade"):
        project.plan()
    assert {path: path.read_bytes() for path in project.store.iterdir()} == stored


def test_a_damaged_store_is_reported(project):
    project.step("touch a")
    project.reopen()
    (project.store / "checkpoints.db").write_text("not a database" * 100)
    project.checkpoints.prepare()
    assert "damaged" in project.checkpoints.unavailable


def test_a_full_disk_is_a_problem_and_loses_nothing(project):
    project.sh("echo 1 > a")
    code = f"""
import resource
from me.errors import Problem
checkpoints.before("ada", 1, 1)
os.system("echo 2 > a; {NOISE} b")
soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, hard))
try:
    checkpoints.after("ada", 1)
except Problem as problem:
    print("free space" in str(problem))
resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
print(*checkpoints.after("ada", 1))
"""
    with project.python(code) as process:
        assert process.stdout.read() == "True\na b\n"
    project.undo()
    assert project.read("a") == "1\n"


def test_a_step_that_never_ended_can_be_undone(project):
    project.sh("echo 1 > a")
    with project.python("checkpoints.before('ada', 1, 1); os.remove('a'); os.kill(os.getpid(), 9)"):
        pass
    project.checkpoints.prepare()
    project.sh("touch operator")
    assert [(row.path, bool(row.uncertain)) for row in project.plan().rows] == [("a", True)]
    project.undo()
    assert project.read("a") == "1\n"


@pytest.mark.parametrize("seed", range(4))
def test_a_kill_at_any_moment(project, seed):
    project.sh("for n in 1 2 3 4 5 6 7 8; do echo $n > $n; done")
    start = project.tree()
    code = f"""
import signal
checkpoints.before("ada", 1, 1)
os.remove("8")
signal.setitimer(signal.ITIMER_REAL, {random.Random(seed).uniform(0.001, 0.06)})  # Unhandled, so as sudden as kill -9.
for step in range(1, 10**6):
    checkpoints.before("ada", step, step)
    for name in "1234567":
        pathlib.Path(name).write_text(f"step {{step}}")
    checkpoints.after("ada", step)
    if step % 2 == 0:
        checkpoints.apply(checkpoints.plan_undo("ada"))
"""
    with project.python(code) as process:
        assert process.wait() < 0
    plan = project.plan(1)
    project.checkpoints.apply(plan, overwrite=conflicts(plan))
    assert project.tree() == start


def test_threads_and_processes_at_once(project):
    def work(agent):
        for step in range(20):
            project.checkpoints.before(agent, step, 0)
            (project.root / f"{agent}{step}").touch()
            assert f"{agent}{step}" in project.checkpoints.after(agent, step)

    code = """
print(flush=True)
for step in range(20):
    checkpoints.before("cy", step, 0)
    pathlib.Path(f"cy{step}").touch()
    assert f"cy{step}" in checkpoints.after("cy", step)
"""
    with project.python(code) as process, ThreadPoolExecutor() as pool:
        process.stdout.readline()
        list(pool.map(work, ["ada", "bob"]))
    assert process.returncode == 0
    for agent in ["ada", "bob", "cy"]:
        assert {f"{agent}{step}" for step in range(20)} <= set(actions(project.checkpoints.plan_undo(agent)))


def test_close_ends_a_first_scan_that_is_waiting(project):
    project.store.mkdir()
    holder = os.open(project.store, os.O_RDONLY)
    fcntl.flock(holder, fcntl.LOCK_EX)
    with ThreadPoolExecutor() as pool:
        scan = pool.submit(project.checkpoints.prepare)
        project.checkpoints.close()
        assert scan.result(timeout=10) == 0
    os.close(holder)
    with pytest.raises(Problem, match="closed"):
        project.plan()


def test_pruning_gives_up_steps_inside_requests_first(project):
    project.reopen(limits=Limits(history_bytes=1_000_000))
    project.sh(NOISE + "a")
    starts = []
    for request in [1, 8, 15]:
        starts.append(project.tree())
        for _ in range(7):
            project.step(NOISE + "a", request)
    with pytest.raises(Problem, match="choose step 1"):
        project.plan(3)
    assert project.checkpoints.diff("ada", 3)[0].note == "the copy was pruned"
    for start in reversed(starts):
        project.undo()
        assert project.tree() == start


def test_pruning_then_drops_the_oldest_requests(project):
    project.reopen(limits=Limits(history_bytes=600_000))
    for _ in range(20):
        start = project.tree()
        project.step(NOISE + "a")
    project.reopen()
    assert (project.store / "checkpoints.db").stat().st_size <= 700_000
    with pytest.raises(Problem, match="pruned"):
        project.plan(1)
    project.undo()
    assert project.tree() == start


def test_the_newest_request_is_kept_whatever_its_size(project):
    project.reopen(limits=Limits(history_bytes=1000))
    project.sh(NOISE + "a")
    start = project.tree()
    project.step("rm a")
    project.undo()
    assert project.tree() == start
