import pytest

from tests.sandbox.machine import put

COMMIT = "git commit -q --allow-empty -m change"


def test_init_and_commit(machine):
    machine.ok(f"git init -q && git config user.name Other && {COMMIT}")
    machine.ok(f"git checkout -qb topic && touch a && git add a && {COMMIT} && git gc -q")


@pytest.mark.parametrize(
    "layout",
    [
        "git worktree add ../tree",
        "git clone . ../../origin; git -c protocol.file.allow=always submodule add $PWD/../../origin tree",
        "mkdir tree",
    ],
    ids=["worktree", "submodule", "subfolder"],
)
def test_commit_where_the_git_folder_lies_outside(machine, layout):
    machine.as_operator(f"git init; {COMMIT}; {layout}")
    main = machine.workspace
    machine.workspace = next(machine.home.rglob("project/tree"), machine.home / "tree")
    machine.ok(f"touch a && git add a && {COMMIT} && ! touch {main}/file")
    if machine.sandbox.name == "bubblewrap":
        machine.refused('touch "$(git rev-parse --git-path hooks)/pre-commit" || git config core.pager x')


def test_nothing_that_git_runs_is_writable(bubblewrap):
    bubblewrap.as_operator("git init --template=; mkdir .hooks; touch team; git config include.path ../team")
    put(bubblewrap.workspace / "team", "[core]\n\thooksPath = .hooks\n")
    bubblewrap.refused("touch .git/hooks/x || touch .hooks/x || echo >> team || mv .git g || mv .git/hooks .git/h")
    grant = bubblewrap.refused("git config user.name Other").grant
    assert grant == f"write:{bubblewrap.workspace}/.git/config"
    bubblewrap.ok("git config user.name Other && ! touch .git/hooks/x", grants=[grant])
    bubblewrap.ok("touch .git/hooks/x", grants=[bubblewrap.refused("touch .git/hooks/x").grant])
    bubblewrap.ok("rm -r .git", grants=[f"remove:{bubblewrap.workspace}/.git"])


@pytest.mark.parametrize(
    "forgery",
    [
        "echo gitdir: ~/other/.git > .git",
        "echo gitdir: ~/other/.git/worktrees/theirs > .git",
        "ln -s ~/other/.git .git",
        "mkdir -p worktrees/w; echo $PWD/.git > worktrees/w/gitdir; echo ~/other/.git > worktrees/w/commondir;"
        "echo gitdir: worktrees/w > .git",
        "git init; echo ~/other/.git > .git/commondir; rm -r .git/hooks; ln -s ~/.ssh .git/hooks",
        "mkfifo .git",
    ],
)
def test_a_forged_link_opens_nothing(unconfined, forgery):
    unconfined.as_operator(f"git init ~/other; cd ~/other; {COMMIT}; git worktree add ../theirs; cd -; {forgery}")
    policy = unconfined.policy()
    assert not policy.allows(unconfined.home / "other/.git/worktrees/theirs/HEAD", "write")
    assert not policy.allows(unconfined.home / ".ssh/id_ed25519", "read")
