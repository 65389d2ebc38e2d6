"""No write is missed, with inotify or by scanning."""

import os
import sys
from pathlib import Path

import pytest

from me.boundary.checkpoints import inotify, tracker

pytestmark = pytest.mark.parametrize("project", ["inotify", "scan"], indirect=True)

MAP = "import mmap; f = open('data', 'r+b'); m = mmap.mmap(f.fileno(), 0); "


def test_the_way_of_noticing_is_reported(project, linux):
    project.checkpoints.prepare()
    assert (project.checkpoints.scan_reason is None) == project.watch


def test_a_write_that_keeps_size_and_mtime(project, monkeypatch):
    monkeypatch.setattr(tracker, "TICK_NS", 0)  # As for a file that has been still for long.
    project.sh("echo old > a; touch -t 200101010000 a; sleep 0.02")
    assert project.step("echo new > a; touch -t 200101010000 a") == ["a"]


def test_writes_within_one_timestamp_tick(project):
    for step in range(100):
        project.checkpoints.before("ada", step, step)
        (project.root / "a").write_text(f"{step:03}")
        assert project.checkpoints.after("ada", step) == ["a"]


def test_a_write_through_a_hard_link_that_comes_and_goes_outside(project):
    project.sh("echo old > a; ln a b")
    assert project.step("ln a ../link; echo new > ../link; rm ../link") == ["a", "b"]
    project.undo()
    assert project.read("a") == project.read("b") == "old\n"


def test_a_write_through_memory(project):
    project.sh("echo old > data")
    assert project.step(f"""{sys.executable} -c "{MAP} m[:3] = b'new'" """) == ["data"]


def test_writes_through_a_mapping_that_stays_open(project, linux, monkeypatch):
    monkeypatch.setattr(tracker, "TICK_NS", 0)
    project.sh("echo old > data")
    with project.python(MAP + "\nfor line in open(0): m[:3] = line[:3].encode(); print(flush=True)") as writer:
        for step, text in enumerate(["one", "two", "six"]):
            project.checkpoints.before("ada", step, step)
            print(text, file=writer.stdin, flush=True)
            writer.stdout.readline()
            assert project.checkpoints.after("ada", step) == ["data"]
    project.undo()
    assert project.read("data") == "two\n"


def test_folders_that_are_moved_in_renamed_and_moved_out(project):
    project.sh("mkdir -p ../in/deep; echo 1 > ../in/deep/f")
    assert project.step("mv ../in a") == ["a", "a/deep", "a/deep/f"]
    assert project.step("mv a b; echo 2 > b/deep/f") == ["a", "a/deep", "a/deep/f", "b", "b/deep", "b/deep/f"]
    assert project.step("echo 3 > b/deep/g") == ["b/deep/g"]
    assert project.step("mv b ../out") == ["b", "b/deep", "b/deep/f", "b/deep/g"]
    assert project.step("echo 4 > ../out/deep/f; touch ../out/h") == []


def test_the_workspace_itself_is_removed_or_replaced(project):
    project.sh("mkdir src; echo 1 > src/a")
    start = project.tree()
    assert project.step("cd ..; mv work old; mkdir work; echo 2 > work/b") == ["b", "src", "src/a"]
    assert project.step("cd ..; rm -r work", request=1) == ["b"]
    project.undo()
    assert project.tree() == start


def test_more_events_than_the_kernel_queues(project, linux):
    queue = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queue > 100_000:
        pytest.skip("needs an inotify queue that can be filled quickly")
    project.sh("touch a b; mkdir deep; echo old > deep/c")
    project.checkpoints.before("ada", 1, 1)
    for _ in range(queue // 2):
        os.utime(project.root / "a")
        os.utime(project.root / "b")
    project.sh("echo new > deep/c; mkdir late")
    assert project.checkpoints.after("ada", 1) == ["deep/c", "late"]
    assert project.step("touch late/d") == ["late/d"]


@pytest.mark.parametrize(("setting", "value"), [("SHARE_OF_WATCHES", 0), ("LOCAL_FILESYSTEMS", {})])
def test_no_watches_left_or_a_network_filesystem(project, monkeypatch, setting, value):
    monkeypatch.setattr(inotify, setting, value)
    project.sh("echo old > a")
    assert project.step("echo new > a") == ["a"]
    assert project.checkpoints.scan_reason


def test_a_folder_that_another_process_took_in(project):
    project.sh("mkdir -p env/lib; touch env/pyvenv.cfg env/lib/a")
    project.checkpoints.prepare()
    project.sh("rm env/pyvenv.cfg")
    project.open(watch=False).prepare()
    assert project.step("echo 1 > env/lib/a") == ["env/lib/a"]
