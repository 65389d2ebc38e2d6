import shutil

import pytest

from me.errors import Problem
from tests.checkpoints.project import actions, conflicts

GIT = "git -c user.name=t -c user.email=t@example.com -c init.defaultBranch=main"


def test_bytes_modes_links_folders_and_types_come_back(project):
    project.sh(
        "printf 'one\\r\\ntwo' > text; printf '\\0\\377' > local.db; echo KEY=1 > .env; chmod 600 .env; touch run;"
        "ln -s text link; mkdir empty was_folder; touch was_folder/f was_file"
    )
    start = project.tree()
    project.step(
        "echo three > text; printf '\\0' > local.db; rm -r .env empty was_folder was_file; chmod 755 run;"
        "ln -sf run link; touch was_folder new; mkdir was_file"
    )
    changed, plan = project.tree(), project.plan()
    assert actions(plan) == {
        **dict.fromkeys(["text", "local.db", "link", "was_folder", "was_file"], "restore"),
        **dict.fromkeys([".env", "empty", "was_folder/f"], "recreate"),
        "run": "mode",
        "new": "delete",
    }
    assert [(row.added, row.removed) for row in plan.rows if row.path == "text"] == [(2, 1)]
    assert project.tree() == changed
    project.checkpoints.apply(plan)
    assert project.tree() == start
    project.redo()
    assert project.tree() == changed
    assert project.checkpoints.plan_redo("ada") is None


def test_each_undo_goes_back_one_request_that_changed_something(project):
    project.step("echo 1 > a")
    project.step("echo 2 > a")
    project.step("echo 3 > a", request=2)
    project.step("touch scratch; rm scratch")
    assert project.plan().step == 2
    project.undo(step=3)
    assert project.read("a") == "2\n"
    project.undo()
    assert project.read("a") == "1\n"
    assert [(it.step, it.paths) for it in project.checkpoints.history("ada")] == [(n, ("a",)) for n in (1, 2, 3)]
    project.undo()
    assert project.tree() == {}
    assert project.plan() is project.plan(1) is project.plan(99) is project.checkpoints.plan_undo("bob") is None


def test_the_operators_edits_are_kept_and_conflicts_need_a_yes(project):
    project.sh("echo start | tee later between clean > mine")
    project.step("echo agent | tee -a later between >> clean")
    project.sh("echo operator | tee -a between >> mine")
    project.step("echo agent >> between", request=1)
    project.sh("echo operator >> later")
    assert conflicts(project.plan()) == ["between", "later"]
    outcome = project.undo(overwrite=["between"])
    assert (outcome.restored, outcome.kept) == (("between", "clean"), ("later",))
    assert [project.read(name).split() for name in ["between", "clean", "later", "mine"]] == [
        ["start"],
        ["start"],
        ["start", "agent", "operator"],
        ["start", "operator"],
    ]
    project.redo()
    assert project.read("between").split() == ["start", "agent", "operator", "agent"]


def test_a_skipped_path_is_offered_again_only_by_step(project):
    project.step("touch a b")
    project.undo(skip=["b"])
    assert list(project.tree()) == ["b"]
    assert project.plan() is None
    assert actions(project.plan(1)) == {"b": "delete"}


def test_several_tool_calls_in_one_step(project):
    checkpoints = project.checkpoints
    for name in "ab":
        checkpoints.before("ada", 1, 1)
        project.sh(f"touch {name}")
        assert checkpoints.after("ada", 1) == [name]
        project.sh(f"touch operator-{name}")
    checkpoints.before("ada", 1, 1)
    checkpoints.before("ada", 1, 1)
    checkpoints.after("ada", 1)
    project.sh("touch overlapping")
    assert checkpoints.after("ada", 1) == ["overlapping"]
    assert list(actions(project.plan())) == ["a", "b", "overlapping"]


def test_a_background_commands_changes_are_uncertain(project):
    project.step("touch sure")
    project.sh("touch unsure")
    project.open().prepare()
    assert project.step("touch next", background=True) == ["next"]
    project.undo()
    assert {row.path: bool(row.uncertain) for row in project.plan().rows} == {"sure": False, "unsure": True}


def test_two_agents_at_once(project):
    other = project.open()
    project.checkpoints.before("ada", 1, 1)
    project.sh("touch ada")
    other.before("bob", 1, 1)
    project.sh("touch either")
    project.checkpoints.after("ada", 1)
    project.sh("touch bob")
    other.after("bob", 1)
    assert {row.path: bool(row.uncertain) for row in project.plan().rows} == {"ada": False, "either": True}
    assert list(actions(project.checkpoints.plan_undo("bob"))) == ["bob", "either"]


def test_an_undo_is_not_booked_to_a_running_step(project):
    project.step("touch a")
    project.checkpoints.before("bob", 1, 1)
    beside = project.open(watch=False)
    beside.apply(beside.plan_undo("ada"))
    assert project.checkpoints.after("bob", 1) == []


def test_nothing_is_applied_when_the_preview_is_stale(project):
    project.step("touch a b")
    plan = project.plan()
    project.sh("echo saved > b")
    with pytest.raises(Problem, match="'b' changed since the preview"):
        project.checkpoints.apply(plan)
    assert sorted(project.tree()) == ["a", "b"]


def test_a_new_folder_stays_for_the_operators_file_but_not_for_a_cache(project):
    project.step("mkdir -p kept gone/__pycache__; touch kept/agent gone/a.py gone/__pycache__/a.pyc")
    project.sh("touch kept/operator")
    assert project.plan().unrestorable == (("kept", "it stays: it holds operator"),)
    project.undo()
    assert sorted(project.tree()) == ["kept", "kept/operator"]


@pytest.mark.parametrize("preview_first", [False, True])
def test_never_writes_through_a_linked_folder(project, preview_first):
    project.sh("mkdir src; echo 1 > src/a")
    project.step("rm src/a")
    early = project.plan()
    project.sh("rmdir src; mkdir ../elsewhere; ln -s ../elsewhere src")
    plan = early if preview_first else project.plan()
    assert preview_first or conflicts(plan) == ["src/a"]
    assert [gap.path for gap in project.checkpoints.apply(plan, overwrite=["src/a"]).failed] == ["src/a"]
    assert list((project.root.parent / "elsewhere").iterdir()) == []


def test_never_writes_through_a_link_to_a_file(project):
    project.sh("echo 1 > a; echo 1 > b; echo outside > ../outside")
    project.step("rm a b; ln -s ../outside a; ln ../outside b")
    project.undo()
    assert [project.read(name) for name in ["a", "b", "../outside"]] == ["1\n", "1\n", "outside\n"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_is_never_touched_and_a_moved_head_is_reported(project):
    project.sh(f"{GIT} init -q; {GIT} init -q nested; echo 1 | tee a > nested/b; git add a; {GIT} commit -qm one")
    project.step("echo 2 > nested/b; git pack-refs --all")
    assert project.plan().head_then.startswith("main ")
    assert not project.plan().head_moved
    project.step(f"echo 2 > a; {GIT} commit -qam two", request=1)
    assert project.plan().head_moved
    repositories = project.tree(".git"), project.tree("nested/.git")
    assert project.undo().restored == ("a", "nested/b")
    assert (project.tree(".git"), project.tree("nested/.git")) == repositories


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_head_of_a_linked_worktree(project):
    commit = "commit -q --allow-empty -m empty"
    project.sh(f"{GIT} init -q ../main; {GIT} -C ../main {commit}; git -C ../main worktree add -q -b side ../work")
    project.step(f"touch a; {GIT} {commit}")
    plan = project.plan()
    assert plan.head_moved
    assert plan.head_now.startswith("side ")
