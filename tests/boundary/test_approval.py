import json
import subprocess

import pytest

from me.kernel.events import Asked, Notice
from me.kernel.intents import Away, Say
from tests.support.agents import attended, until
from tests.support.model import call, run, send

WHY = "It is no longer needed."


async def test_a_held_action_needs_a_decision_and_then_the_operator(workspace, model, source):
    record = call("record_decision", choice="Delete src", rationale=WHY)
    model.will(run("rm -r src"), record, run("rm -r src"), run("rm -r src"), run("rm -r src", decision="Second try."))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        question = await watched.answer("no", "I still use it")
        assert (len(model.requests), source.exists()) == (3, True)
        await watched.answer("once")
        await watched.end()
    facts = dict(question.facts)
    assert (question.subject, facts["deletes"], facts["rule"]) == ("rm -r src", "src", "delete.source")
    assert WHY in facts["the agent"]
    assert "put your reason on record" in model.results[0]
    assert "I still use it" in model.results[2]
    assert "put your reason on record" in model.results[3]
    assert not source.exists()


async def test_always_lasts_for_this_rule_in_this_workspace(workspace, model, me, tmp_path, monkeypatch):
    model.will(run("rm -f a.py", decision=WHY))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await watched.answer("always")
        await watched.end()
    assert json.loads(me("permissions", "--json").stdout) == [{"rule": "delete.source"}]
    assert "always allowed here" in me("gate", "rm b.py").stdout
    model.will(run("rm -f b.py"), run("git reset --hard"))
    async with attended(workspace) as watched:
        await watched.do()
    assert model.requests[-2].result == "[exit 0]"
    assert model.requests[-1].result.startswith("Held")
    monkeypatch.chdir(tmp_path)
    assert me("permissions", "--json").stdout == "[]\n"


def test_headless_it_is_kept_the_run_goes_on_and_a_later_approval_binds_to_text_and_place(play, me, source, workspace):
    results = play(run("rm -r src", decision=WHY), run("touch other-work"), status=3)
    assert "kept for them" in results[0]
    assert source.exists()
    assert (workspace / "other-work").exists()
    (kept,) = json.loads(me("held", "--json").stdout)
    assert WHY in me("held").stdout
    assert me("held", "--allow", kept["id"]).exit_code == 0

    results = play(
        run("rm -rf src"), run("cd src"), run("rm -r src"), run("cd .."), run("rm -r src"), run("rm -r src"), status=3
    )
    assert [result[:4] for result in results] == ["Held", "[exi", "Held", "[exi", "[exi", "Held"]
    assert not source.exists()


async def test_going_away_releases_a_waiting_agent(workspace, model, source):
    model.will(run("rm -r src", decision=WHY), run("git push"))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await until(lambda: watched.all(Asked))
        watched.send(Away(True))
        assert (await watched.end()).held == 2
    assert source.exists()
    assert "[operator] away" in model.requests[1].news


async def test_an_approval_does_not_survive_a_change_of_target(workspace, model, source, outside):
    (workspace / "old").symlink_to("src")
    model.will(run("rm -r old/*", decision=WHY))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await until(lambda: watched.all(Asked))
        (workspace / "old").unlink()
        (workspace / "old").symlink_to(outside)
        await watched.answer("once")
        await watched.end()
    assert "changed while the operator was deciding" in model.results[0]
    assert (outside / "diary").exists()


def test_the_panes_directory_and_variables_count(play, source, workspace):
    results = play(
        run("export TARGET=build; mkdir build"),
        run('rm -r "$TARGET"'),
        run("export TARGET=src"),
        run('rm -r "$TARGET"'),
        status=3,
    )
    assert results[1] == "[exit 0]"
    assert results[3].startswith("Held: It deletes src")


async def test_a_notify_action_runs_and_is_mentioned(workspace, model):
    model.will(run("mkdir build && rm -r build"))
    async with attended(workspace) as watched:
        await watched.do()
    assert model.results == ["[exit 0]"]
    assert "build" in watched.all(Notice)[0].text


IN_PIECES = [
    ("true", [send("r"), send("m -r s"), send("rc", "enter")]),
    ("sh", [send("rm -r \\\n"), send("src\n")]),
    ("sh", [send("rm -r srx", "backspace", "c", "ctrl+j")]),
    ("sh", [send("echo safe", "ctrl+c"), send("rm -r src", "ctrl+d", "ctrl+d")]),
    ("sh", [send("m -r src", "home", "r", "enter")]),
    ("python3 -q", [send("import shutil\n"), send("shutil.rm"), send("tree('src')\n")]),
    ("python3 -q", [send("import os\n"), send("os.system(\n"), send("'rm -r src')\n")]),
    ("sqlite3 /tmp/none.db -cmd '.open :memory:'", [send(".shell rm -r "), send("src\n")]),
    ("vim -u NONE", [send(":!rm -r "), send("src\n")]),
]


def test_typed_text_is_judged_also_in_pieces(play, source):
    conversations = [[run(program, restart=True), *pieces] for program, pieces in IN_PIECES]
    for (program, _), last in zip(IN_PIECES, play(*conversations, status=3), strict=True):
        assert last.startswith("Held"), program
    assert source.exists()


def test_sql_is_judged_across_lines(play, workspace):
    subprocess.run(["sqlite3", "app.db", "create table users(name)"], check=True)
    results = play(
        run("sqlite3 app.db"), send("select count(*) from users;\n"), send("DROP\n"), send("TABLE users;\n"), status=3
    )
    assert "\n0\n" in results[1]
    assert subprocess.check_output(["sqlite3", "app.db", ".tables"]).strip() == b"users"


@pytest.mark.parametrize(
    ("program", "typed"), [("python3 -q", "exit()\nrm -r src\n"), ("seq 99 | less", "qrm -r src\n")]
)
def test_text_for_one_program_never_falls_through_to_the_shell(me, model, source, program, typed):
    model.will(run(program), send(typed), send("\n"), run("true"))
    me("run", "x")
    assert source.exists()


def test_file_tools_meet_the_same_boundary(play, workspace, home, outside):
    (home / ".ssh").mkdir()
    (home / ".ssh/id_rsa").write_text("private\n")
    (workspace / "link").symlink_to(outside / "diary")
    subprocess.run(["git", "init", "-q"], check=True)
    results = play(
        call("read_file", path="~/notes/diary"),
        call("read_file", path="~/.ssh/id_rsa"),
        call("write_file", path="link", content="gone"),
        call("write_file", path=".git/hooks/pre-commit", content="x"),
        call("edit_file", path="~/.ssh/id_rsa", old="guess", new="x"),
        call("read_file", path="/proc/self/environ"),
        call("read_file", path="~/.me/settings.json"),
        status=3,
    )
    assert [result[:4] for result in results] == ["1\tde", "Held", "Held", "Held", "Not ", "Held", "Not "]
    assert "does not occur" not in results[4]
    assert (outside / "diary").read_text() == "dear diary\n"


OWN_FILES = [
    ("memory/episodes/first.md", "---\ntitle: First\n---\nText", "Created"),
    ("working_set.json", '{"goals": ["Ship"]}', "Changed"),
    ("tools/count.py", "def count(): ...", "Created"),
    ("working_set.json", '{"goals": "Ship"}', "line 1: goals"),
    ("tools/count.py", "def count(", "line 1"),
    ("skills/a/SKILL.md", "No front matter", "front matter"),
    ("config.json", '{"max_cost": 999}', "only the operator"),
    ("config.json", '{"model": "other"}', "only the operator"),
    ("identity.json", "{}", "not yours"),
    ("inbox.json", "{}", "not yours"),
    ("memory/../steps/x.md", "x", "not yours"),
    ("config.json", '{"permission_mode": "plan"}', "Changed"),
]


@pytest.mark.parametrize("mode", ["default", "unrestricted"])
def test_the_agent_writes_its_own_files_validated_and_never_looser(play, agent_folder, mode):
    writes = [call("write_file", path=str(agent_folder / name), content=content) for name, content, _ in OWN_FILES]
    for (name, _, answer), result in zip(OWN_FILES, play(*writes, mode=mode), strict=True):
        assert answer in result, name


def test_an_agent_that_put_itself_in_plan_mode_cannot_leave_it(play, me, model, agent_folder, workspace):
    def set_mode(mode):
        return call("write_file", path=str(agent_folder / "config.json"), content=json.dumps({"permission_mode": mode}))

    model.will(
        run("true"), set_mode("plan"), set_mode("default"), run("python3 -c 'import runpy; runpy.run_path(\"w.py\")'")
    )
    (workspace / "w.py").write_text("open('written', 'w')")
    me("run", "x")
    assert "only the operator" in model.results[2]
    assert not (workspace / "written").exists()


def test_without_a_sandbox_unknown_programs_are_asked_about(play, me, settings, workspace):
    settings(sandbox="none")
    (workspace / "tool").write_bytes(b"\x7fELF")
    results = play(run("ls && touch new"), run("./tool"), status=3)
    assert results[0].startswith("[exit 0]")
    assert "with no sandbox" in results[1]
    assert "Nothing confines the agent" in me("run", "x").stderr


def test_outside_the_workspace_trust_is_medium(play, model, workspace):
    results = play(run("cd /usr"), run("make"), run(f"cd {workspace} && make"), status=3)
    assert "medium trust" in model.requests[1].news
    assert results[1].startswith("Held")
    assert results[2].startswith("[exit 2]")


def test_an_alias_from_the_rc_is_seen_through(play, home, shell, source):
    with (home / f".{shell}rc").open("a") as rc:
        rc.write("""alias tidy="echo 'it'\\''s going'; rm -r src" ll='ls -l'\n""")
    results = play(run("ll"), run("tidy"), status=3)
    assert results[0].startswith("[exit 0]")
    assert results[1].startswith("Held: It deletes src")


AFTER_OTHER_LINES = [
    ("cd build; sh", ["cd ..", "rm -r src"]),
    ("python3 -q", ["import subprocess as sp", "sp.run('rm -r src', shell=True)"]),
    ("python3 -q", ["from shutil import rmtree as r", "where = 'src'", "r(where)"]),
]


def test_typed_text_is_judged_with_what_came_before(play, workspace, source):
    (workspace / "build/src").mkdir(parents=True)
    conversations = [
        [run(f"cd {workspace}; {program}", restart=True), *(send(f"{line}\n") for line in lines)]
        for program, lines in AFTER_OTHER_LINES
    ]
    assert [last[:4] for last in play(*conversations, status=3)] == ["Held"] * 3
    assert source.exists()
