"""`me gc` drops only what it was asked to, and everything still opens."""

import json
import os
import random

from me.app.demo.server import call
from me.store.home import Home
from tests.support.model import run, use

ALL = ("--steps", "0", "--checkpoints", "0", "--children", "0", "--models")


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def fates(outcome, folder):
    assert outcome.exit_code == 0, outcome.output
    return {os.path.relpath(row["path"], folder): row["fate"] for row in json.loads(outcome.stdout)}


def put(folder, *names, old=True):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x")
        for path in (folder / name, (folder / name).parent) if old else ():
            os.utime(path, (0, 0))


def test_unasked_only_caches_and_leftovers_go_and_nothing_of_an_agent_in_use(me, home, workspace, settings):
    folder = home / ".me"
    agent = Home().open(workspace)
    used = ("models/a/big-00001-of-00002.gguf", "models/a/big-00002-of-00002.gguf")
    settings(local_model=str(folder / used[0]))
    litter = ("index/shelf.db", "mcp/npm/x", "agents/.me-draft-ab12/x", "agents/project/.me-0123456789ab.tmp")
    unused = ("models/a/old.gguf", "models/a/new.gguf.0123abcd.part")
    put(
        folder, *used, *unused, *litter, "agents/.archived/x", "models/a/README", "mcp/run/data", "skills/.me-notes.tmp"
    )
    put(folder, ".me-ba9876543210.tmp", old=False)
    before = files_in(folder)

    assert fates(me("gc", "--json", *ALL), folder) == {
        **dict.fromkeys(["agents/project", "index", "mcp/npm"], "stays"),
        **dict.fromkeys(["agents/.me-draft-ab12", *unused], "can go"),
    }
    agent.release()
    assert "Add --yes" in me("gc").output
    assert files_in(folder) == before
    assert "Freed" in me("gc", "--yes").output
    assert files_in(folder) == before - set(litter)
    me("gc", "--models", "--yes")
    assert files_in(folder) == before - {*litter, *unused}

    identity = json.loads(agent.identity.path.read_text())
    agent.identity.path.write_text(json.dumps(identity | {"format_version": 99}))
    put(folder, litter[-1])
    assert fates(me("gc", "--json", "--yes", *ALL), folder) == {"agents/project": "stays"}


def test_after_old_records_are_dropped_the_timeline_undo_and_continue_work(
    me, play, model, home, workspace, agent_folder, monkeypatch
):
    monkeypatch.setattr("me.upkeep.finding.STEPS_KEPT_WHOLE", 3)
    folder, chance = home / ".me", random.Random(0)
    drafts = [chance.randbytes(20_000).hex() for _ in range(4)]
    play(*(call("write_file", path="f", content=it) for it in drafts[:3]), run("echo on the first screen"))
    play(use("spawn_child_agent", task="Look.", name="former"))
    play(call("read_file", path="f"), call("write_file", path="f", content=drafts[3]))
    model.will(use("spawn_child_agent", task="Look.", name="present"))
    assert me("run", "--continue", "Again.").exit_code == 0

    young = fates(me("gc", "--json", "--steps", "1", "--checkpoints", "1", "--children", "1"), folder)
    assert set(young) <= {"index"}
    assert me("gc", *ALL).exit_code == 0
    assert drafts[0][:50] in me("diff", "1").output
    sent = me("steps", "4", "--sent", "--json").output
    rows = json.loads(me("gc", "--json", "--yes", *ALL).output)
    assert {row["kind"] for row in rows if row["fate"] == "dropped"} - {"cache"} == {"steps", "checkpoints", "child"}
    assert next(row["bytes"] for row in rows if row["kind"] == "checkpoints") > 20_000
    assert set(fates(me("gc", "--json", *ALL), folder)) <= {"index"}

    assert os.listdir(agent_folder / "children") == ["present"]
    assert not (agent_folder / "steps/0004/screens").exists()
    assert (agent_folder / "current/output.txt").exists()
    assert me("steps", "4", "--sent", "--json").output == sent
    assert "on the first screen" in me("steps", "4").output
    assert me("replay", "3", "4", "--speed", "100", "--screens").exit_code == 0
    assert "pruned" in me("undo", "1", "--yes").output
    assert me("undo", "--yes").exit_code == 0
    assert (workspace / "f").read_text() == drafts[2]
    play(flags=["--continue"])
    assert "Again." in model.requests[0].everything
