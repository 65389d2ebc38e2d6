import fcntl
import os
import shutil
from pathlib import Path

import pytest

from me.boundary.checkpoints import Checkpoints, Limits
from me.errors import Problem
from me.store.files import drafted, write_atomically
from tests.checkpoints.project import actions, conflicts

TAG = "echo 'Signature: 8a477f597d28d172789f06886806bc55' >"


def test_folders_are_left_out_for_what_they_are_not_for_a_likely_name(project):
    covered = ["build", "dist", "env", "mixed", "target", "vendor"]
    folders = " ".join([*covered, "node_modules", "__pycache__", "python/bin", "cargo"])
    project.sh(f"mkdir -p {folders}; touch python/pyvenv.cfg mixed/pyvenv.cfg mixed/main.py; {TAG} cargo/CACHEDIR.TAG")
    assert project.step(f"for folder in {folders}; do touch $folder/f; done") == [f"{name}/f" for name in covered]


def test_a_marker_does_not_uncover_source_and_losing_one_does_not_doom_files(project):
    project.sh(f"mkdir src out; echo 1 | tee src/a > out/b; {TAG} out/CACHEDIR.TAG")
    project.step("mv out/CACHEDIR.TAG src; echo 2 > src/a")
    assert actions(project.plan()) == {"src/CACHEDIR.TAG": "delete", "src/a": "restore"}


def test_own_folders_inside_the_workspace_are_left_out(project):
    checkpoints = Checkpoints(project.root / ".me/store", project.root, leave_out=[project.root / ".me"])
    project.opened.append(checkpoints)
    project.checkpoints = checkpoints
    assert project.step("touch .me/state a") == ["a"]


def test_what_a_deletion_would_lose_for_good(project):
    project.reopen(limits=Limits(file_bytes=10))
    project.sh(
        "mkdir -p src/.git src2 node_modules; touch src/a src/.git/HEAD node_modules/b ../outside; mkfifo src/pipe;"
        "echo more than ten bytes | tee src/big > src2/big; ln -s .. up"
    )

    def lost(*paths):
        return [path for path, _ in project.checkpoints.uncovered(paths)]

    assert lost("src") == lost(project.root / "src") == ["src/.git", "src/big", "src/pipe"]
    assert lost(".") == ["src/.git", "src/big", "src/pipe", "src2/big"]
    assert lost("src/.git/HEAD") == ["src/.git/HEAD"]
    assert lost("src/a", "node_modules", "node_modules/b", "up", "missing", "nul\0") == []
    assert lost("up/outside") == lost("../outside") == [str(project.root.parent / "outside")]


def test_a_file_without_a_copy_is_reported_and_never_removed_unasked(project):
    project.reopen(limits=Limits(file_bytes=10))
    project.sh("echo more than ten bytes > big; mkdir node_modules")
    project.step("mv big renamed; rmdir node_modules")
    plan = project.plan()
    assert [gap.path for gap in plan.unrestorable] == ["big", "node_modules"]
    assert conflicts(plan) == ["renamed"]
    project.checkpoints.apply(plan)
    assert list(project.tree()) == ["renamed"]


def test_a_home_folder_and_those_above_it_are_refused(project):
    for folder in [project.home, project.home.parent]:
        checkpoints = Checkpoints(project.store, folder)
        assert "home folder" in checkpoints.unavailable
        checkpoints.prepare()
        checkpoints.before("ada", 1, 1)
        assert checkpoints.after("ada", 1) == []
        assert "no checkpoints" in checkpoints.uncovered(["."])[0].why
        with pytest.raises(Problem, match="home folder"):
            checkpoints.plan_undo("ada")
    assert not project.store.exists()
    assert Checkpoints(project.store, Path("/")).unavailable


@pytest.mark.parametrize(("limits", "reason"), [(Limits(files=3), "3 files"), (Limits(total_bytes=2**20), "1 MB")])
def test_too_large_a_workspace_is_given_up_unread(project, limits, reason):
    project.reopen(limits=limits)
    for name in "abcd":
        (project.root / name).write_bytes(os.urandom(2**19))
    assert project.step("rm a") == []
    assert reason in project.checkpoints.unavailable
    assert sum(file.stat().st_size for file in project.store.iterdir()) < 2**18


def test_the_step_that_outgrows_the_caps_can_still_be_undone(project):
    project.reopen(limits=Limits(files=3))
    project.sh("mkdir src; echo 1 > src/a")
    assert project.step("rm -r src; touch b c d e") == ["src", "src/a"]
    assert project.checkpoints.unavailable
    project.reopen(limits=Limits(files=3), watch=False)
    project.undo()
    assert project.read("src/a") == "1\n"


def test_permissions_that_shut_the_owner_out(project):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("needs setpriv")
    project.sh("mkdir shut fixed; echo 1 | tee shut/a fixed/b > secret; chmod 555 fixed")
    start = project.tree()
    code = """
checkpoints.before("ada", 1, 1)
os.system("echo 2 > fixed/b; chmod 0 shut secret")
print(*checkpoints.after("ada", 1))
plan = checkpoints.plan_undo("ada")
print(*checkpoints.apply(plan, overwrite=[row.path for row in plan.rows]).restored)
"""
    with project.python(code, ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []) as process:
        assert process.stdout.read() == "fixed/b secret shut\n" * 2
    assert project.tree() == start


def test_a_draft_is_no_change_and_stays_while_it_is_being_written(project):
    with drafted(project.root / "a", b"new") as draft:
        assert project.step("touch .me-0123456789ab.tmp .me-notes.tmp") == [".me-notes.tmp"]
        assert set(project.tree()) == {draft.name, ".me-notes.tmp"}


def test_a_write_survives_a_scan_that_comes_before_its_lock(project, monkeypatch):
    def scan_first(*arguments, flock=fcntl.flock):
        monkeypatch.setattr(fcntl, "flock", flock)
        project.step("true")
        flock(*arguments)

    monkeypatch.setattr(fcntl, "flock", scan_first)
    write_atomically(project.root / "a", b"new")
    assert [path.read_bytes() for path in project.root.iterdir()] == [b"new"]
