import json
import os
import subprocess
import sys

import pytest

from tests.society.family import cast, spawn
from tests.support.agents import attended, until
from tests.support.model import call, run


def state(folder):
    def entry(path):
        return os.readlink(path) if path.is_symlink() else (path.stat().st_mode, path.is_file() and path.read_bytes())

    return {path: entry(path) for path in folder.rglob("*")}


def test_undo_covers_the_shell_and_can_be_undone(play, me, workspace, source):
    subprocess.run("git init -q; git init -q nested; echo '*.db' > .gitignore; ln -s src link", shell=True, check=True)
    (workspace / "nested/lib").write_bytes(b"a\r\nb")
    (workspace / "local.db").write_bytes(b"\0\1")
    before = state(workspace)
    play(
        run("chmod 600 local.db; echo x >> local.db; rm -r src link nested/lib; mkdir -p new/deep"),
        call("write_file", path="new/deep/file", content="x\n"),
        mode="unrestricted",
    )
    after = state(workspace)
    assert "-print('precious')" in me("diff").stdout
    assert [it["path"] for it in json.loads(me("diff", "2", "--json").stdout)] == ["new/deep/file"]
    assert "bring back  src/main.py" in me("undo", input="n\n").stdout
    assert state(workspace) == after
    assert me("undo", "--yes").exit_code == 0
    assert state(workspace) == before
    assert me("redo", "--yes").exit_code == 0
    assert state(workspace) == after


def test_undo_keeps_the_operators_edits_asks_on_a_conflict_and_tells_the_agent(
    play, me, model, workspace, monkeypatch, source
):
    play(run("echo 1 > a"), run("echo 2 > b; echo 3 > c; echo 4 > d"))
    for name in ("b", "c", "mine"):
        (workspace / name).write_text("operator")
    monkeypatch.chdir("src")
    assert "CONFLICT" in me("undo", "2", input="y\ny\nn\n").stdout
    assert sorted(path.name for path in workspace.iterdir()) == ["a", "c", "mine", "src"]
    monkeypatch.chdir(workspace)
    play()
    assert "The operator undid your changes" in model.requests[0].news


def test_undo_says_when_head_has_moved_and_leaves_it(play, me):
    subprocess.run("git init -q; git commit -qm first --allow-empty", shell=True, check=True)
    play(run("touch a && git add a && git commit -qm second"))
    assert "HEAD has moved" in me("undo", "--yes").stdout
    assert subprocess.check_output(["git", "log", "-1", "--format=%s"]) == b"second\n"


@pytest.mark.parametrize("command", ["(cat go; echo late > a) &", "cat go; echo late > a"])
def test_what_a_command_writes_after_its_step_is_covered_too(play, me, workspace, command):
    def release(request):
        (workspace / "go").write_text("")
        while not (workspace / "a").exists():
            pass
        return "Done."

    os.mkfifo(workspace / "go")
    play(run(command, timeout=0.2), release)
    assert "uncertain" in me("undo", "--yes").stdout
    assert not (workspace / "a").exists()


async def test_edits_between_requests_are_the_operators_though_a_server_runs(workspace, model, me):
    model.will(run("touch a; sleep 99", timeout=0.2), "Serving.", run("touch b", pane="other"))
    async with attended(workspace) as watched:
        await watched.do()
        await until((workspace / "a").exists)
        (workspace / "mine").write_text("operator")
        await watched.do()
    me("undo", "1", "--yes")
    assert [path.name for path in workspace.iterdir()] == ["mine"]


def test_a_deletion_that_no_checkpoint_covers_is_held(play, workspace):
    (workspace / "build").mkdir()
    with (workspace / "build/model.bin").open("wb") as file:
        file.truncate(20 << 20)
    assert "Undo could not bring back build/model.bin" in play(run("rm -r build"), status=3)[0]


def test_a_home_folder_is_never_snapshotted(me, model, home, monkeypatch):
    monkeypatch.chdir(home)
    model.will(run("ls"))
    assert "Nothing can be undone here" in me("run", "x").stderr
    assert list((home / ".me").rglob("checkpoints/*")) == []


def test_with_nothing_to_undo_it_says_so(me, play):
    assert "No agent has worked" in me("undo").stderr
    play(run("true"))
    assert "nothing to undo" in me("undo").stderr


async def test_a_server_that_writes_nothing_is_not_blamed_for_the_operators_file(workspace, model, me):
    model.will(run("touch a"), run("sleep 99", timeout=0.2), lambda _: (workspace / "mine").touch() or "Done.")
    async with attended(workspace) as watched:
        await watched.do()
    me("undo", "--yes")
    assert [path.name for path in workspace.iterdir()] == ["mine"]


async def test_a_request_includes_what_the_agent_did_on_being_woken(workspace, model, me):
    os.mkfifo(workspace / "go")
    model.will(run("touch one; cat go", timeout=0.2), "Waiting.", run("touch two"))
    async with attended(workspace) as watched:
        await watched.do()
        (workspace / "go").write_text("")
        await watched.end(2)
    me("undo", "--yes")
    assert [path.name for path in workspace.iterdir()] == ["go"]


def test_the_agent_deletes_its_own_scratch_unasked_and_nothing_else(play, workspace, source):
    def after_an_edit(request):
        (workspace / "shared/notes").write_text("operator")
        return run("rm -r shared")

    play(run("echo 1 > earlier"))
    results = play(
        call("write_file", path="try/repro.py", content="x\n"),
        run("mkdir shared; echo 2 > shared/notes; echo 3 > out"),
        run("rm -r try out"),
        run("echo 4 > quick; cat quick; rm quick"),
        after_an_edit,
        run("rm earlier"),
        run("echo 5 > earlier; rm earlier"),
        run("touch own"),
        run("git mv -f src/main.py own; rm own"),
        run("mv src/main.py once"),
        run("mv once twice; echo more >> twice"),
        run("rm twice"),
        run("rm own"),
        status=3,
    )
    assert [n for n, result in enumerate(results) if result.startswith("Held")] == [4, 5, 6, 8, 11]
    assert sorted(path.name for path in workspace.iterdir()) == ["earlier", "shared", "src", "twice"]


def test_what_only_looks_like_scratch_is_held(play, workspace, source, tmp_path, monkeypatch):
    def after_an_edit(request):
        (workspace / "draft").write_text("operator")
        return run("mv draft renamed")

    def while_the_operator_saves(request):
        monkeypatch.setattr("me.boundary.scratch.BRIEF_SECONDS", 0)
        return run("mkdir -p made/here; echo 1 > named; python3 -c \"for it in 'ab': open('made/' + it, 'w')\"; ./save")

    (tmp_path / "brought").write_text("the only copy")
    (workspace / "save").write_text(f"#!{sys.executable}\nopen('saved', 'w').write('operator')")
    (workspace / "save").chmod(0o755)
    (workspace / "stashed").write_text("operator")
    subprocess.run("git init -q; git commit -qm a --allow-empty; git stash -qu -- stashed", shell=True, check=True)
    with (workspace / "large.csv").open("w") as large:
        large.truncate(17 << 20)
    results = play(
        run("touch draft 'src/*.py'; sed -i.bak s/a/a/ src/main.py"),
        after_an_edit,
        run("gzip -1 large.csv"),
        run("git stash pop"),
        run(f"mv {tmp_path}/brought ."),
        while_the_operator_saves,
        *(run(f"rm {it}") for it in ("renamed", "large.csv.gz", "stashed", "brought", "saved", "src/*.py")),
        run("rm made/a src/main.py.bak named; rm -r made"),
        status=3,
    )
    assert [n for n, result in enumerate(results) if not result.startswith("[exit 0]")] == [6, 7, 8, 9, 10, 11]


def test_a_child_deletes_its_familys_scratch_unasked(me, model, workspace):
    cast(model, parent=[run("touch ours"), spawn("helper")], helper=[run("touch mine"), run("rm mine ours")])
    assert me("run", "x").exit_code == 0
    assert list(workspace.iterdir()) == []
