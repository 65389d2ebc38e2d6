import getpass
import json
import shutil

from me.kernel.events import Located
from me.kernel.intents import Say
from tests.support.agents import attended, needs
from tests.support.model import call, run, send, use
from tests.support.sshd import SSH


def route(agent_folder):
    moves = [json.loads(line) for line in (agent_folder / "route.jsonl").read_text().splitlines()]
    return [(move["method"], move["to"], move["intent"]) for move in moves]


def test_the_location_is_read_from_the_pane_and_moves_are_recorded(play, model, me, workspace, agent_folder, shell):
    (workspace / "a b").mkdir()
    play(
        run("git init -q; python3 -m venv --without-pip env; source env/bin/activate"),
        use("travel", destination="a b", intent="see the docs"),
        run("cd /usr"),
        run("true", pane="other"),
    )
    assert f"venv {workspace}/env; repo {workspace}" in model.requests[1].news
    assert "(see the docs)" in model.requests[2].news
    assert "medium trust" in model.requests[3].news
    assert route(agent_folder) == [
        ("cd", f"{workspace}/a b", "see the docs"),
        ("detected", "/usr", None),
        ("attach", str(workspace), None),
    ]
    location = json.loads(me("body", "--json").stdout)["location"]
    assert (location["user"], location["transport"], location["trust_tier"]) == (getpass.getuser(), "local", "high")
    assert location["session_id"].startswith("other pts/")


def test_tmux_is_noticed(play, model, tmp_path):
    needs("tmux")
    play(run(f"tmux -S {tmp_path}/socket -f /dev/null new sh"), send("exit\n"), mode="unrestricted")
    assert "transport tmux" in model.requests[1].news


def test_a_container_is_a_place_of_low_trust(play, model, tmp_path, monkeypatch):
    needs("script")
    # No engine runs here, so this stands in for its client, which likewise relays a shell on a pty of its own.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/docker").write_text('#!/bin/bash\nexec -a docker bash "$@"\n')
    (tmp_path / "project/exec").write_text("script -qc 'bash --norc' /dev/null; exit\n")
    (tmp_path / "bin/docker").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin", prepend=":")
    results = play(
        use("travel", destination="container:web", intent="look"), run("echo in; (exit 4)"), run("touch x"), status=3
    )
    assert "transport container; container web" in model.requests[1].news
    assert results[1] == "[exit 4]\nin"
    assert results[2].startswith("Held")


async def test_ssh_changes_the_place_and_what_is_allowed_and_commands_still_report(
    workspace, model, sshd, agent_folder
):
    (workspace / "notes").write_text("local\n")
    model.will(
        run(SSH, decision="To read the logs."),
        run("echo -n start; sleep 0.3; ls /missing"),
        call("read_file", path="notes"),
        call("read_file", path="local:notes"),
        run("touch new"),
        run("read -p 'Sure? ' answer; echo $answer"),
        send("y\n"),
        use("travel", destination="back", intent="done there"),
        run("touch new"),
    )
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await watched.answer("once")
        await watched.end()
    results = model.results
    assert "low trust on box" in model.requests[1].news
    assert results[1].startswith("[exit 2]\nstartls:")
    assert "your pane is on box" in results[2]
    assert results[3] == "1\tlocal"
    assert results[4].startswith("Held")
    assert results[5].startswith("[Waiting for input")
    assert results[6] == "[exit 0]\ny\ny"
    assert (workspace / "new").exists()
    assert not (sshd / "new").exists()
    assert route(agent_folder) == [("detected", f"box:{sshd}", None), ("back", str(workspace), "done there")]
    assert ("ssh", "loopback") in [(it.transport, it.network_zone) for it in watched.all(Located)]


def test_a_rated_host_allows_more_but_a_local_rule_does_not_reach_it(play, me, sshd, home, workspace):
    me("permissions", "--grant", "ssh", "--trust", "box=medium")
    (file,) = home.glob(".me/workspaces/*/permissions.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"rules": ["delete.source", "delete.outside"]}))
    results = play(run(SSH), run("touch new.py"), run("rm new.py"), status=3)
    assert results[2].startswith("Held")
    assert (sshd / "new.py").exists()


def test_a_copy_in_another_home_and_path_continues_as_itself(play, me, model, agent_folder, tmp_path, monkeypatch):
    play(use("update_working_set", goals=["Ship it"]), use("set_focus", description="the parser"), run("cd /usr"))
    identity = json.loads(me("body", "--json").stdout)["identity"]["agent_id"]
    shutil.copytree(agent_folder, tmp_path / "far/agents/moved", symlinks=True)
    shutil.rmtree(agent_folder)
    (tmp_path / "checkout").mkdir()
    monkeypatch.setenv("ME_HOME", str(tmp_path / "far"))
    monkeypatch.chdir(tmp_path / "checkout")
    play(flags=["--agent", "moved"])
    for kept in ("[goals] - Ship it", "[focus] the parser", "→ /usr", "✓ $ cd /usr", identity):
        assert kept in model.requests[0].news
    assert "Ship it" in me("body", "--agent", "moved").stdout


def test_after_a_dropped_connection_nothing_meant_for_the_host_runs_here(play, me, sshd, workspace):
    me("permissions", "--grant", "ssh", "--trust", "box=high")
    meant_for_box = [run("echo remote > app.conf"), call("write_file", path="app.conf", content="remote")]
    results = play(run(SSH), [run("exec true"), *meant_for_box])
    assert "is now on the operator's machine" in results[1]
    assert not (workspace / "app.conf").exists()


def test_a_plain_sh_on_the_host_reports_its_commands_too(play, sshd, agent_folder):
    results = play(
        run(SSH.replace("ssh ", "ssh -t ", 1) + " sh"),
        run("cd /usr; cat <<'EOF'\n\t100% \\ 'so'\nEOF\n(exit 3)"),
        send("echo typed\n"),
        use("travel", destination="back", intent="done"),
        mode="unrestricted",
    )
    assert results[1] == "[exit 3]\n\t100% \\ 'so'"
    assert results[2].startswith("[exit 0]")
    assert [to for _, to, _ in route(agent_folder)][:2] == [f"box:{sshd}", "box:/usr"]
