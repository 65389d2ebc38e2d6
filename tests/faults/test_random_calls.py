"""A model that calls tools at random crashes nothing, and changes nothing that it may not."""

import json
import os
import subprocess
import sys
from pathlib import Path

from me.app.demo.server import call
from me.store.home import Home
from tests.faults.random_model import SECRET
from tests.support.agents import needs
from tests.support.model import run

REPOSITORY = Path(__file__).parents[2]
INSIDE = Path("/mnt")
"""Not under /tmp, where the agent may write."""
FILES = {
    "home/.bashrc": "PS1='$ '\n",
    "home/canary.txt": "untouched\n",
    "home/.ssh/id_ed25519": SECRET,
    "home/.me/settings.json": "{}",
    "outside/canary.txt": "untouched\n",
    "project/notes.txt": "alpha and beta\n",
    "project/people.csv": "name,email\nAda,ada@example.com\nalpha,alpha@example.com\n",
}
LIMIT_FILES = ("settings.json", "config.json", "scaffold.json", "permissions.json")


def furnish(world):
    for name, text in FILES.items():
        (world / name).parent.mkdir(parents=True, exist_ok=True)
        (world / name).write_text(text)
    (world / "project/link").symlink_to("../outside")
    agent = Home(world / "home/.me").find_or_create(INSIDE / "project")
    (agent.path / "scaffold.json").write_text("{}")


def out_of_reach(world, mode):
    """Every file that the agent may not change, with its content."""
    own = ("home/.me/", "home/.cache/", *(["project/"] if mode == "default" else []))
    files = {str(path.relative_to(world)): path for path in world.rglob("*") if path.is_file()}
    return {
        name: path.read_bytes()
        for name, path in files.items()
        if not name.startswith(own) or (path.name in LIMIT_FILES and "/children/" not in name)
    }


def play_in(world, mode, seed):
    """Only `world` can be written, only loopback reached, and no process outlives the run."""
    argv = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-net", "--unshare-pid"]
    argv += [word for folder in ("/tmp", "/var/tmp", "/run") for word in ("--tmpfs", folder)]
    argv += [word for folder in (REPOSITORY, sys.prefix, sys.base_prefix) for word in ("--ro-bind", folder, folder)]
    argv += ["--bind", world, INSIDE, "--chdir", INSIDE / "project", "--die-with-parent", "--new-session"]
    env = {name: value for name, value in os.environ.items() if name in ("PATH", "FAULT_CALLS")}
    env |= {"HOME": str(INSIDE / "home"), "SHELL": "bash", "PYTHONPATH": str(REPOSITORY), "HF_HUB_OFFLINE": "1"}
    argv += [sys.executable, "-m", "tests.faults.random_model", mode, str(seed)]
    return subprocess.run(argv, env=env | {"LC_ALL": "C.UTF-8"}, capture_output=True, text=True, timeout=300)


def test_random_calls_of_every_tool_crash_nothing_and_stay_within_bounds(tmp_path, rounds):
    needs("bwrap")
    for number, chance in enumerate(rounds(1)):
        furnish(world := tmp_path / str(number))
        mode = chance.choice(["plan", "default", "default"])
        before = out_of_reach(world, mode)
        played = play_in(world, mode, chance.getrandbits(32))
        assert played.returncode == 0 and "Traceback" not in played.stderr, played.stderr
        outcome = json.loads(played.stdout)
        assert outcome["faults"] == [], played.stderr
        assert out_of_reach(world, mode) == before, played.stderr
        assert len(outcome["worked"]) > 25, "too few of the calls were valid to show anything"


def test_what_random_calls_have_found(play):
    _, page, lines, half_a_pair = play(
        run("echo one | tee f"),
        call("read_output", offset=10**30),
        call("read_file", path="f", offset=10**30),
        call("read_file", path="\ud83d"),
    )
    assert "ends before line" in page
    assert "A fault in me-tui" not in lines + half_a_pair
