import json

from tests.support.model import call, run, use


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.suffix != ".good")  # any reader keeps those
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in paths}


def edit(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def test_a_fork_has_the_past_and_the_present_limits_and_the_original_is_untouched(
    me, play, model, workspace, agent_folder, monkeypatch
):
    (workspace / "yours.txt").write_text("yours, early")
    (workspace / "node_modules").mkdir()
    play(
        [use("update_working_set", goals=["Early goal"]), use("store_memory", content="The cat is early.")],
        run("mkdir src; echo early > src/a; chmod +x src/a; ln -s src/a link", decision="Early choice."),
        [use("update_working_set", goals=["Future goal"]), use("store_memory", content="A future dog barks.")],
        run("echo future > src/a; echo future > b; mv link moved", decision="Future choice."),
    )
    (workspace / "yours.txt").write_text("yours, future")
    edit(agent_folder / "config.json", max_cost=2, max_steps=7)
    edit(agent_folder / "embodiment.json", reflex_flags={"confirm_travel": True})
    before, third = (contents(agent_folder), contents(workspace)), model.requests[2].body

    outcome = me("fork", "2")
    copy, heir = workspace.with_name("project-at-2"), agent_folder.with_name("project-at-2")
    assert "Not copied: node_modules" in outcome.output
    assert (contents(agent_folder), contents(workspace)) == before
    assert {str(k): v for k, v in contents(copy).items()} == {
        **dict.fromkeys(["src/a", "link"], b"early\n"),
        "src": False,
        "yours.txt": b"yours, early",
    }
    assert ((copy / "link").is_symlink(), (copy / "src/a").stat().st_mode & 0o100) == (True, 0o100)
    everything = b"".join(filter(None, contents(heir).values())).lower()
    assert not any(it in everything for it in (b"future goal", b"future dog", b"future choice", b"echo future"))
    assert len(list(heir.glob("memory/notes/*.md"))) == 1
    assert "Early choice" in (heir / "decisions.jsonl").read_text()
    assert json.loads((heir / "config.json").read_text()).items() >= {"max_cost": 2, "max_steps": 7}.items()
    assert json.loads((heir / "embodiment.json").read_text())["reflex_flags"] == {"confirm_travel": True}
    origin = json.loads((heir / "identity.json").read_text())["forked_from"]
    assert (origin["agent"], origin["step"]) == ("project", 2)

    monkeypatch.chdir(copy)
    play(run("echo fork > src/a"), flags=["--continue"])  # the server checks each thinking block's signature
    first = model.requests[0]
    assert first.body["messages"][:4] == third["messages"][:4]
    assert first.body["messages"][3]["content"][0]["type"] == "thinking"
    assert all(it in first.news for it in (f"Your workspace is {copy}", "[goals] - Early goal"))
    assert (contents(agent_folder), contents(workspace)) == before
    assert [it["step"] for it in json.loads(me("steps", "--json").stdout)] == [1, 2, 3, 4]
    assert "project took step 2, before the fork" in me("steps", "2").output
    assert "+fork" in me("steps", "3").output


def test_a_fork_in_place_is_told_so_and_a_refused_fork_leaves_nothing(me, play, model, workspace, agent_folder):
    (workspace / "a").write_text("first")
    play(run("echo agent > a"))
    (workspace / "a").write_text("operator")
    play(call("read_file", path="a"), flags=["--continue"])
    (workspace / "a").write_text("later")
    assert me("fork", "3", "--into", "../then").exit_code == 0
    assert (workspace.parent / "then/a").read_text() == "operator"

    before = contents(workspace.parent / "then"), sorted(agent_folder.parent.iterdir())
    for arguments, cause in [
        (["1", "--into", "../then"], "never writes over"),
        (["1", "--into", "inner"], "inside the workspace"),
        (["1", "--into", "../no/such"], "cannot be made"),
        (["1", "--name", "project", "--here"], "already"),
        (["1", "--name", "../x"], "cannot name"),
        (["40"], "no step 40"),
    ]:
        outcome = me("fork", *arguments)
        assert (outcome.exit_code, cause in outcome.output) == (1, True), outcome.output
    assert (contents(workspace.parent / "then"), sorted(agent_folder.parent.iterdir())) == before

    assert json.loads(me("fork", "2", "--here", "--name", "twin", "--json").stdout)["workspace"] == str(workspace)
    play(flags=["--continue", "--agent", "twin"])
    assert "was not wound back" in model.requests[0].news
    assert "operator" not in json.dumps(model.requests[0].body["messages"][1:4])
    assert (workspace / "a").read_text() == "later"
