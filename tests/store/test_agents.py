import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from me.store.body_schemas import WorkingSet
from me.store.document import Document
from me.store.files import append_line, read_lines
from me.store.home import Home
from tests.support.model import call, run, use


def test_each_step_is_kept_without_the_history(play, agent_folder, home):
    play(run("echo first-out''put"), run("echo second-output"))
    assert (agent_folder / "current").resolve() == agent_folder / "steps/0003"
    assert (agent_folder / "steps/0001/input.txt").read_text().startswith("Do it.")
    assert "first-output" in (agent_folder / "steps/0001/output.txt").read_text()
    assert all("first-output" not in path.read_text() for path in (agent_folder / "steps/0002").glob("*.*"))
    assert json.loads((agent_folder / "current/state.json").read_text())["step"] == 3
    assert json.loads((agent_folder / "identity.json").read_text())["format_version"] == 1
    assert {path.stat().st_mode & 0o777 for path in (home / ".me").glob("**/")} == {0o700}


def test_continue_takes_the_conversation_up_also_in_a_copy(me, model, home, tmp_path, monkeypatch):
    me("run", "Remember teal.")
    me("run", "Start afresh, with plum.")
    shutil.copytree(home / ".me", tmp_path / "copy")
    monkeypatch.setenv("ME_HOME", str(tmp_path / "copy"))
    assert me("run", "--continue", "Which colour?").exit_code == 0
    assert "plum" in model.requests[-1].everything
    assert "teal" not in model.requests[-1].everything
    assert (tmp_path / "copy/agents/project/current").readlink().name == "0003"


def test_each_workspace_has_its_own_agent(me, model, tmp_path, monkeypatch):
    assert me("agents", "--json").stdout == "[]\n"
    me("run", "--agent", "helper", "x")
    me("run", "x")
    (tmp_path / "elsewhere/project").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "elsewhere/project")
    me("run", "x")
    rows = json.loads(me("agents", "--json").stdout)
    assert [(row["name"], row["steps"]) for row in rows] == [("helper", 1), ("project", 1), ("project-2", 1)]
    assert "project-2" in me("agents").stdout


def test_a_second_process_is_told_who_holds_the_agent(me, model, workspace):
    holder = Home().open(workspace)
    outcome = me("run", "x")
    assert outcome.exit_code == 1
    assert f"in use by process {holder.owner()}" in outcome.stderr
    assert "--agent" in outcome.stderr
    holder.release()


@pytest.mark.parametrize("arguments", [["run"], ["run", "--max-steps", "0", "x"], ["run", "--mode", "wild", "x"]])
def test_usage_errors_exit_with_2(me, arguments):
    assert me(*arguments).exit_code == 2


def test_an_agent_name_is_no_path(me, model):
    assert "cannot name an agent" in me("run", "--agent", "../out", "x").stderr


def test_an_invalid_file_is_reported_and_left_and_the_last_good_value_stays(me, model, agent_folder):
    def spoil(request):
        (agent_folder / "working_set.json").write_text('{\n"goals": [oops]}')
        return use("update_working_set", goals=["Added"])

    model.will(use("update_working_set", goals=["Kept"]), spoil)
    assert "working_set.json, line 2" in me("run", "x").stderr
    assert "oops" in (agent_folder / "working_set.json").read_text()
    assert json.loads((agent_folder / "current/state.json").read_text())["perception"]["goals"] == "- Kept\n- Added"


def test_files_as_windows_saves_them(me, model, workspace):
    agent = Home().find_or_create(workspace)
    agent.config.path.write_text('{\r\n"permission_mode": "Plan"}\r\n', "utf-16")
    agent.working_set.path.write_text('{\r\n"goals": ["Keep the shop open"]}\r\n', "utf-8-sig")
    me("run", "x")
    assert "plan mode" in model.requests[0].news and "Keep the shop open" in model.requests[0].news


def test_writers_at_once_lose_no_edit_and_no_unknown_key(tmp_path):
    (tmp_path / "set.json").write_text('{"mine": 1}')

    def add(n):
        Document(tmp_path / "set.json", WorkingSet).update(lambda it: it.goals.append(str(n)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(100)))
    saved = json.loads((tmp_path / "set.json").read_text())
    assert (sorted(map(int, saved["goals"])), saved["mine"]) == (list(range(100)), 1)


@pytest.mark.parametrize("seed", range(10))
def test_a_torn_line_spoils_no_other(tmp_path, seed):
    chance, path, whole = random.Random(seed), tmp_path / "log", []
    for n in range(30):
        append_line(path, {"n": n, "text": "é\n\u2028" * chance.randrange(4)})
        if chance.random() < 0.3:
            path.write_bytes(path.read_bytes()[: -chance.randint(2, 9)])
        else:
            whole.append(n)
    assert [line["n"] for line in read_lines(path)] == whole


def test_a_conversation_cut_at_any_line_resumes_validly(me, model, agent_folder):
    model.will([run("true"), run("false")])
    me("run", "--mode=unrestricted", "x")
    path = agent_folder / "conversations/0001.jsonl"
    lines = path.read_bytes().splitlines(keepends=True)
    for kept in range(2, len(lines)):
        path.write_bytes(b"".join(lines[:kept]) + lines[kept][:9])
        assert me("run", "--continue").exit_code == 0


def test_a_copy_beside_an_agent_does_not_take_its_workspace(workspace):
    original = Home().find_or_create(workspace).path
    shutil.copytree(original, original.with_name("a-backup"))
    assert Home().find(workspace).path == original


def test_steps_are_listed_from_a_cache_that_may_be_damaged(me, play, agent_folder, monkeypatch):
    monkeypatch.setattr("me.history.chronicle.CACHED_EVERY", 2)
    play(*(call("read_file", path=name) for name in "abcd"))
    listed, cache = me("steps", "--json").stdout, agent_folder / "steps/.summaries.jsonl"
    assert [row[0] for line in read_lines(cache) for row in line["steps"]] == [1, 2, 3]
    whole = cache.read_text()
    cache.write_text(whole.replace('"read b"', "7")[:-1] + '\n{"steps": 7}\n{"before"')
    assert me("steps", "--json").stdout == listed
    (agent_folder / "steps/0001/events.jsonl").write_text("")
    assert me("steps", "--json").stdout == listed
    for folder in cache.parent.glob("0*"):
        shutil.rmtree(folder)
    play()
    assert "read a" not in me("steps").stdout
