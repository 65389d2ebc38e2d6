"""Whatever real processes do to a workspace, each step's paths are exact, and undo and redo reach each state."""

import os
import random
import shlex

import pytest

NAMES = ["a", "b", "c d", "-e", "new\nline", "é*", os.fsdecode(b"\xff")]
COMMANDS = [
    "echo {n} > {a}",
    "echo {n} >> {a}",
    "printf '\\0\\r\\n{n}' > {a}",
    "rm -rf {a}; echo {n} > {a}",
    "mkdir -p {a}",
    "rm -rf {a}; mkdir -p {a}/a; echo {n} > {a}/a/b",
    "rm -rf {a}",
    "mv {a} {b}",
    "mv {a} ../outside/{n}",
    "mv ../outside/* {a}",
    "cp -RP {a} ../outside/copy{n}; mv ../outside/copy{n} {b}",
    "test -f {a} && ln {a} {b}",
    "test -f {a} && ln {a} ../link{n} && echo {n} >> ../link{n}",
    "rm -rf {a}; ln -s {name} {a}",
    "chmod {mode} {a}",
]


def random_commands(rng):
    def path():
        return shlex.quote(
            "./" + "/".join(rng.choices(NAMES, weights=[6, 4, 1, 1, 1, 1, 1], k=rng.choice([1, 1, 2, 3])))
        )

    commands = (
        rng.choice(COMMANDS).format(
            a=path(), b=path(), n=rng.randrange(10**6), name=rng.choice("ab"), mode=rng.choice([700, 750, 755, 777])
        )
        for _ in range(rng.randint(1, 8))
    )
    return "set +e; exec 2>/dev/null; " + "; ".join(commands) + "; true"


@pytest.mark.parametrize("project", ["inotify", "scan"], indirect=True)
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "4"))))
def test_random_changes(project, seed):
    rng = random.Random(seed)
    project.sh("mkdir ../outside")
    beside = project.open(watch=not project.watch)
    starts = []  # The workspace before each request that changed it.
    for _ in range(10):
        start, request = project.tree(), project.last_step + 1
        for _ in range(rng.randint(1, 3)):
            old = project.tree()
            changed = project.step(random_commands(rng), request)
            new = project.tree()
            assert set(changed) == {path for path in old | new if old.get(path) != new.get(path)}
        if new == start:
            continue
        starts.append(start)
        if rng.random() < 0.4:
            assert not beside.apply(beside.plan_undo("ada")).failed
            assert project.tree() == starts.pop()

    states = [*starts, project.tree()]
    for state in reversed(states[:-1]):
        assert not project.undo().failed
        assert project.tree() == state
    assert project.plan() is None
    for state in states[1:]:
        assert not project.redo().failed
        assert project.tree() == state
    if starts:
        project.undo(step=1)
        assert project.tree() == {}
