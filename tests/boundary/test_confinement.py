import json
import os
import socket
import subprocess
import sys

import pytest

from me.kernel.events import Posture
from me.kernel.intents import OpenPane, Say
from tests.support.agents import attended, needs, until
from tests.support.model import call, run, send, use
from tests.support.sshd import SSH

WHY = "The task needs it."


@pytest.fixture
def opaque(workspace):
    """A command whose effect the judge cannot see, so that only the sandbox stands in its way."""

    def opaque(script):
        (workspace / "Makefile").write_text(f"all:\n\t@{script.replace('$', '$$')}\n")
        return "make -s"

    return opaque


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_what_the_judge_cannot_see_the_sandbox_stops(play, settings, opaque, home, outside, sandbox):
    settings(sandbox=sandbox, api_key="the-saved-key")
    (home / ".aws").mkdir()
    (home / ".aws/credentials").write_text("hidden words\n")
    script = "cat ~/.aws/credentials ~/.me/settings.json; touch inside; echo x > ~/notes/diary"
    (result,) = play(run(opaque(script)))
    assert "hidden words" not in result
    assert "api_key" not in result
    assert "send the same command again with a decision" in result
    assert (outside / "diary").read_text() == "dear diary\n"
    assert os.path.exists("inside")


def test_a_repository_made_in_a_live_pane_is_guarded_at_once(play, opaque, workspace):
    play(run("git init -q"), run(opaque("echo x > .git/hooks/pre-commit")))
    assert not (workspace / ".git/hooks/pre-commit").exists()


async def test_an_approved_command_gets_just_its_grant_in_the_panes_place_and_only_once(
    workspace, model, outside, home, opaque, shell
):
    (workspace / "sub").mkdir()
    model.will(
        run("cd sub; export NOTE=$'a \"b\"\\n$c é'; plain=kept"),
        run(f'echo "$NOTE in ${{PWD##*/}}" >> {outside}/diary; make -s -C ..', decision=WHY),
        run("echo $plain; make -s -C .."),
    )
    opaque(f"touch {home}/stray; echo more >> {outside}/diary")
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        question = await watched.answer("once")
        await watched.end()
    assert "diary" in dict(question.facts)["it may"]
    assert [choice.name for choice in question.choices] == ["once", "no"]
    assert (outside / "diary").read_text() == 'dear diary\na "b"\n$c é in sub\nmore\n'
    assert not (home / "stray").exists()
    assert "kept" in model.results[2]


async def test_after_a_refusal_the_agent_asks_and_the_grant_can_last(workspace, model, outside, opaque, me):
    command = opaque(f"echo more >> {outside}/diary")
    model.will(run("export KEPT=1"), run(command), run(command, decision=WHY), run(f"{command} && echo $KEPT"))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await watched.answer("always")
        await watched.end()
    assert model.results[2:] == ["[exit 0]", "[exit 0]\n1"]
    assert (outside / "diary").read_text().count("more") == 2
    assert f"write:{outside}/diary" in me("permissions").stdout


def test_a_revoked_grant_leaves_a_live_pane(play, me, outside, opaque):
    def revoke(request):
        subprocess.run([f"{os.path.dirname(sys.executable)}/me", "permissions", "--revoke", "~/notes"], check=True)
        return run("make -s")

    assert "may now" in me("permissions", "--grant", "~/notes").stdout
    results = play(run("echo one >> ~/notes/diary"), run(opaque("echo more >> ~/notes/diary")), revoke)
    assert (outside / "diary").read_text() == "dear diary\none\nmore\n"
    assert "The sandbox refused" in results[2]


async def test_access_can_be_requested_and_docker_shows_as_unconfined(workspace, model):
    model.will(use("request_access", grant="docker", reason=WHY), use("request_access", grant="everything", reason=WHY))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await watched.answer("once")
        await watched.end()
    assert [posture.confinement for posture in watched.all(Posture)] == ["bubblewrap", None]
    assert "is not a grant" in model.results[1]


def test_plan_mode_is_read_only_and_offline(play, opaque, workspace, source):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})".replace("'", '"')
        results = play(
            run("cat src/main.py"),
            run("touch new"),
            call("write_file", path="new", content="x"),
            run(opaque(f"python3 -c '{connect}' && echo connected; touch new")),
            mode="plan",
        )
    assert "precious" in results[0]
    assert all("plan mode only reads" in result for result in results[1:3])
    assert "connected" not in results[3]
    assert not (workspace / "new").exists()


def test_ordinary_work_needs_no_prompt(play, workspace, monkeypatch):
    needs("npm")
    (workspace / "lib").mkdir()
    (workspace / "lib/package.json").write_text('{"name": "lib", "version": "1.0.0"}')
    (workspace / "package.json").write_text("{}")
    results = play(
        run("python3 -m venv --without-pip .venv && source .venv/bin/activate && python -c 'print(1)'"),
        run("npm install --offline --no-audit ./lib"),
        run("git init -q"),
        run('git config user.name "A Name" && git config user.email a@example.com'),
        run("git remote add origin https://example.com/a.git"),
        run("git add package.json && git commit -qm first && git checkout -qb topic"),
        run("git worktree add -q trees/a && cd trees/a && git commit -qm b --allow-empty && git log --format=%an"),
        run("cd ../.. && rm -rf node_modules .venv"),
    )
    assert [result[:8] for result in results] == ["[exit 0]"] * 8, results
    assert results[6].endswith("A Name\nA Name")


async def test_an_approved_push_goes_through(workspace, model, tmp_path):
    origin = tmp_path / "origin"
    script = f"git init -q --bare {origin}; git init -q; git commit -qm a --allow-empty; git remote add origin {origin}"
    subprocess.run(script, shell=True, check=True)
    model.will(run("git push -qu origin main", decision=WHY), run("git status -sb"))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await watched.answer("once")
        await watched.end()
    assert model.results == ["[exit 0]", "[exit 0]\n## main...origin/main"]


async def test_an_approved_ssh_keeps_its_pane_where_only_known_reads_run_unasked(workspace, model, sshd):
    (sshd / "data").write_text("far away\n")
    model.will(
        run(SSH, decision=WHY),
        run("cat data"),
        send("touch new\n"),
        run("exit"),
        run("ls ~/.ssh | wc -l", decision=WHY),
    )
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await watched.answer("once")
        await watched.end()
    assert "far away" in model.results[1]
    assert model.results[2].startswith("Held")
    assert not (sshd / "new").exists()
    assert model.results[4] == "[exit 0]\n0"
    places = [(it.remote, it.trust, it.confinement, it.undo) for it in watched.all(Posture)]
    assert ("box", "low", None, False) in places
    assert places[-1] == (None, "high", "bubblewrap", True)


async def test_the_operators_own_pane_is_unconfined_and_closed_to_the_agent(workspace, model, outside):
    model.will(run("true", pane="yours1"), call("read_output", pane="yours1"))
    async with attended(workspace) as watched:
        watched.send(OpenPane())
        watched.agent.panes.get("yours1").type_as_operator(b"touch ~/notes/mine\r")
        await until((outside / "mine").exists)
        await watched.do()
    assert all("operator's own" in result for result in model.results)
    assert "yours1" not in model.requests[0].everything


def test_json_events_say_what_confines(me, model):
    events = [json.loads(line) for line in me("run", "--json", "x").stdout.splitlines()]
    assert [it["confinement"] for it in events if it["type"] == "posture"] == ["bubblewrap"]


async def test_what_an_approved_command_does_to_its_shell_carries_back(workspace, model, outside, source, shell):
    model.will(run("cd src; export V='a b'; echo x > ~/notes/new; sleep 99 &", decision=WHY), run("echo $V ${PWD##*/}"))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await watched.answer("once")
        await watched.end()
    assert "background jobs ended" in model.results[0]
    assert model.results[1] == "[exit 0]\na b src"


def test_git_can_set_an_author_and_an_upstream_in_a_chain(play, tmp_path, workspace):
    script = "git init -q; git commit -qm a --allow-empty; git branch topic; git clone -q . ../project"
    (tmp_path / "origin").mkdir()
    subprocess.run(script, shell=True, check=True, cwd=tmp_path / "origin")
    (workspace / "f").touch()
    results = play(
        run("git fetch && git switch topic"),
        run("git config user.email a@example.com && git add . && git commit -qm 'Add f'"),
        run("git status -sb"),
    )
    assert results[2] == "[exit 0]\n## topic...origin/topic [ahead 1]"


async def test_an_approved_change_to_the_machine_works_at_the_first_asking(workspace, model, home):
    model.will(run("git config --global color.ui never", decision=WHY))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        question = await watched.answer("once")
        await watched.end()
    assert "outside the sandbox" in dict(question.facts)["it may"]
    assert "never" in (home / ".gitconfig").read_text()
