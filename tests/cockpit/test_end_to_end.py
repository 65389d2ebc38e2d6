"""The installed `me-tui`, in a pty, driven by keys and read from its screen."""

import re
import signal
import subprocess
import sys
import termios
import threading
from unittest.mock import Mock

import psutil
import pytest
from textual.drivers.headless_driver import HeadlessDriver

from me.app import start
from me.app.controls.run import RunControls
from me.options import Options
from tests.support.agents import needs
from tests.support.model import call, run, send
from tests.support.terminal import BIN, Person

TESTS = f"{sys.executable} -B -m unittest -q"
HURRIED_DEMO = [
    sys.executable,
    "-c",
    "from me.app import cli; from me.app.demo import server, tour\n"
    "server.SECONDS_A_WORD = tour.READING_SECONDS_A_WORD = 0; cli.cockpit(['--demo'])",
]
MENDING = [
    run(TESTS),
    call("read_file", path="sums.py"),
    call("edit_file", path="sums.py", old="a - b", new="a + b"),
    run(f"read -p 'Run the tests again? ' reply && [ $reply = yes ] && {TESTS}"),
    send("yes\n"),
    lambda request: "The test **passes** now." if request.result.endswith("OK") else "It still fails.",
]


@pytest.fixture
def broken_project(workspace):
    (workspace / "sums.py").write_text("def add(a, b):\n    return a - b\n")
    (workspace / "test_sums.py").write_text(
        "import unittest, sums\nclass Sums(unittest.TestCase):\n    def test(self): assert sums.add(1, 2) == 3\n"
    )
    return workspace


def alive(processes):
    return [it for it in processes if it.is_running() and it.status() != psutil.STATUS_ZOMBIE]


def test_mending_a_test_with_a_prompt_and_a_takeover(broken_project, model, home):
    model.will(*MENDING, "I saw it.")
    with Person([BIN / "me-tui"], broken_project) as person:
        person.see("Ask me anything")
        person.type("Mend the test.\n")
        person.see("The test passes now.")
        person.see("+    return a + b")
        person.see("$0.0")

        person.press("ctrl+t")
        person.type("echo by-$((6 * 7))-hand; read -s -p 'Word? ' word; echo ${#word} letters\n")
        person.wait_for(lambda: person.text.count("Word?") == 2)
        person.type("opensesame\n")
        person.see("10 letters")
        person.press("ctrl+t")
        person.type("What did I do?\n")
        person.see("I saw it.")

        family = psutil.Process(person.process.pid).children(recursive=True)
        person.press("ctrl+q")
        assert person.wait_for_exit() == 0
        assert termios.tcgetattr(person.slave) == person.settings_before
        assert person.screen.modes == type(person.screen.modes)()
    assert family
    assert alive(family) == []
    assert "by-42-hand" in model.requests[-1].news
    assert [path for path in home.rglob("*") if path.is_file() and b"opensesame" in path.read_bytes()] == []


def test_the_same_headless(broken_project, model, me):
    model.will(*MENDING)
    outcome = me("run", "Mend the test.")
    assert (outcome.exit_code, outcome.stdout) == (0, "The test **passes** now.\n")


@pytest.mark.parametrize("how", ["window closed", "SIGTERM"])
def test_however_it_ends_all_is_saved_and_no_process_is_left(workspace, model, me, how):
    model.will(run("nohup sleep 99 >/dev/null & while :; do echo tick $((++n)); sleep 0.01; done"))
    with Person([BIN / "me-tui", "--mode", "unrestricted", "Remember teal."], workspace) as person:
        person.wait_for(lambda: re.search(r"tick \d\d", person.text))
        family = psutil.Process(person.process.pid).children(recursive=True)
        person.close_window() if how == "window closed" else person.process.send_signal(signal.SIGTERM)
        person.wait_for_exit()
    assert alive(family) == []
    assert me("run", "--continue", "Which colour?").exit_code == 0
    assert "Remember teal." in model.requests[-1].everything


def test_without_a_terminal_it_points_to_me_run(me):
    assert "me run" in me("run", "--interactive").stderr


def test_the_demo_runs_for_real_and_leaves_nothing(workspace, home, tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    with Person(HURRIED_DEMO, workspace, size=(160, 60)) as person:
        person.see("type its key")
        for shown in ("an answer that integrity sent back", "2 passed", "Wrote VERSION: 1.1"):
            person.see(shown)
        person.type("y\n")
        person.see("Your turn.")
        person.type("Start the shop.\n")
        person.see("The rest is yours to try")
        for shown in ("The loop was cut", "scout is done", "require_preview blocked", "only the operator", "port 8080"):
            person.see(shown)
        person.see("shop/embodiment.json  refused")
        assert "give run_command a decision" not in person.text  # that is for the model, and stays folded
        assert not list((tmp_path / "temp").rglob("release.sh"))
        person.press("f5")
        person.wait_for(lambda: re.search(r"situation-summary.*\(scripted\)", person.text))
        person.resize(170, 70)
        person.wait_for(lambda: "f1 help" in person.screen.text(69))
        person.press("ctrl+q")
        assert person.wait_for_exit() == 0
    assert not list((tmp_path / "temp").glob("me-demo-*"))
    assert not (home / ".me").exists()


def test_in_tmux_the_editor_writes_the_prompt_a_copy_arrives_and_the_end_rings(workspace, model, tmp_path, monkeypatch):
    needs("tmux")
    editor = tmp_path / "edit it"
    editor.write_text('#!/bin/sh\nprintf "Editing: %s" "$(cat "$2")"; read more; echo " $1 $more" >> "$2"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("VISUAL", f"'{editor}' and")
    for name in ("TMUX", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSH_CONNECTION", "so that the desktop's clipboard is left alone")
    (tmp_path / "tmux.conf").write_text("set -g allow-passthrough on\n")
    tmux = ["tmux", "-S", "../socket", "-f", tmp_path / "tmux.conf"]
    release, drawn = threading.Event(), bytearray()
    model.will(lambda _: release.wait(30) and "All; **of** it.\x1b]0;x")
    try:
        with Person([*tmux, "new", BIN / "me-tui"], workspace) as person:
            feed = person.screen.feed
            monkeypatch.setattr(person.screen, "feed", lambda data: drawn.extend(data) or feed(data))
            person.see("Describe a task")
            person.type("Begun\x07")
            person.see("Editing: Begun")
            person.type("ended.\n")
            person.see("Begun and ended.")
            person.type("\n")
            person.see("thinking")
            subprocess.run([*tmux, "send", "-H", "1b", "5b", "4f"], check=True)  # the window loses the focus
            release.set()
            person.wait_for(lambda: "]9;me-tui: project done: All, **of** it.␛]0,x\a".encode() in drawn)
            person.press("ctrl+y")
            person.wait_for(lambda: subprocess.run([*tmux, "show-buffer"], capture_output=True).stdout)
            assert subprocess.check_output([*tmux, "show-buffer"]).startswith(b"All; **of** it.")
            person.press("ctrl+q")
            assert person.wait_for_exit() == 0
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True)


def test_the_cockpit_reopens_with_other_options(workspace, model, monkeypatch):
    """In this process, and without a terminal."""
    seen = []

    def reopen_once(controls):
        app = controls._app
        seen.append((app.agent.directory.name, [it.name for it in app.agent.home.agents() if it.owner()]))
        app.set_timer(0.05, app.exit if seen[1:] else lambda: start.reopen(app, Options(workspace, agent="other")))

    monkeypatch.setattr(RunControls, "ready", reopen_once)
    monkeypatch.setattr("me.app.driver.ForgivingDriver", HeadlessDriver)
    monkeypatch.setattr(start, "sys", Mock())
    monkeypatch.setattr(start, "gc", Mock())
    start.open_cockpit(Options(workspace), "")
    assert seen == [("project", ["project"]), ("other", ["other"])]
