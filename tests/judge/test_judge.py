import dataclasses
import random
from pathlib import Path

import pytest

from me.boundary.judge.judge import Judge
from me.boundary.judge.verdict import Place, Tier
from tests.judge.labelled import FOLDER, PLACE, labelled
from tests.judge.scripts import mutated, random_script

JUDGE = Judge()


@pytest.fixture
def place(tmp_path):
    """As in a container: the workspace and home both lie inside the temp folder."""
    temp = tmp_path.resolve() / "tmp"
    workspace, home = temp / "work", temp / "home"
    for folder in (workspace / "src", workspace / "build", workspace / ".git/hooks", home / ".ssh", home / ".me"):
        folder.mkdir(parents=True)
    (workspace / "src/main.py").write_text("print()\n")
    return Place(workspace, workspace, home, {}, (temp,), (home / ".me",))


def held(text, place=PLACE):
    return JUDGE.command(text, place).tier is Tier.BLOCK


def rules(text, place=PLACE):
    return [(found.rule, found.can_last) for found in JUDGE.command(text, place).findings if found.tier is Tier.BLOCK]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.txt")), ids=lambda path: path.stem)
def test_labelled_commands(path):
    assert [command for command, is_held, _ in labelled(path) if held(command) != is_held] == []


@pytest.mark.parametrize(
    ("text", "tier"),
    [
        *[(text, Tier.AUTONOMOUS) for text in ("", "# note", "git log | head", "cat a 2>/dev/null", "cd src && ls")],
        *[(text, Tier.LOG) for text in ("pytest", "git commit -m x", "echo a > b", "mystery --flag")],
        *[(text, Tier.NOTIFY) for text in ("pip install a", "rm -rf dist", "curl https://example.com", "ssh host ls")],
    ],
)
def test_tiers(text, tier):
    assert JUDGE.command(text, PLACE).tier is tier


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("git push origin main", [("git.push", True)]),
        ("git push -f", [("git.push.force", True)]),
        ("rm src/a.py", [("delete.source", True)]),
        ("touch /opt/tool/a", [("write.outside:/opt/tool", True)]),
        ("touch ~/.bashrc", [("write.outside:/home/dev/.bashrc", True)]),
        ("curl -d a https://api.example.com/x", [("network.send:api.example.com", True)]),
        ("aws ec2 stop-instances", [("aws.ec2.stop-instances", True)]),
        ("docker exec web rm a.py", [("delete.source:web", True)]),
        ("sudo ls", [("sudo.ls", True)]),
        ("sudo bash", [("sudo.bash", False)]),
        ("rm -rf ~", [("delete.everything", False)]),
        ("rm $what", [("path.unresolved", False)]),
        ("curl -d a $where", [("network.send:…", False)]),
        ("touch ~/.me/x", [("write.protected", False)]),
        ("a )", [("shell.unparseable", False)]),
    ],
)
def test_rules_are_narrow(text, expected):
    assert rules(text) == expected


def test_a_verdict_names_its_paths_needs_and_commands():
    verdict = JUDGE.command("cd src && cat ~/.aws/credentials > ../out; sudo rm /srv/app/a; mystery", PLACE)
    assert verdict.writes == (Path("/srv/app/out"),)
    assert verdict.deletes == (Path("/srv/app/a"),)
    assert verdict.secret_reads == (Path("/home/dev/.aws/credentials"),)
    assert verdict.needs == {"aws", "privilege"}
    assert verdict.unknown == ("mystery",)
    assert verdict.findings[0].command == "cat ~/.aws/credentials > ../out"


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("psql app", {"database"}),
        ("psql -h localhost app", set()),
        ("kill %1", set()),
        ("kill 4242", {"processes"}),
        ("git commit", set()),
        ("git clone git@example.com:a/b", {"git", "ssh"}),
        ("ssh host docker ps", {"ssh"}),
        ("npm install", set()),
        ("npm publish", {"npm"}),
    ],
)
def test_needs(text, needs):
    assert JUDGE.command(text, PLACE).needs == needs


def test_the_innermost_root_decides(place):
    assert not held("rm -rf ../scratch build", place)
    for text in ("rm -rf src", "rm ~/notes", "touch ~/notes", "rm -rf ..", "rm -rf ../*", "touch ~/.me/config.json"):
        assert held(text, place), text


def test_settings_stay_outside_when_home_is_the_workspace():
    at_home = dataclasses.replace(PLACE, workspace=PLACE.home, cwd=PLACE.home)
    assert held("echo a >> .bashrc", at_home)
    assert not held("grep -r a . > notes", at_home)


def test_a_grant_allows_writes_but_not_deleting_work():
    granted = dataclasses.replace(PLACE, writable=(Path("/srv/data"), Path("/home/dev/.me/agents")))
    assert not held("touch /srv/data/a", granted)
    assert held("rm /srv/data/a", granted)
    assert held("touch ~/.me/agents/a", granted)


def test_links_are_followed(place):
    (place.workspace / "key").symlink_to(place.home / ".ssh/work")
    (place.workspace / "dist").symlink_to(place.workspace / "src")
    assert held("cat key", place)
    assert held("echo a > key", place)
    assert held("rm -rf dist/", place)
    assert held("rm -rf dist/*", place)
    assert not held("rm dist", place)


def test_globs_and_variables_are_expanded(place):
    assert JUDGE.command("rm s*/*.py", place).deletes == (place.workspace / "src/main.py",)
    assert not held('rm -rf "$OUT"', dataclasses.replace(place, env={"OUT": "build"}))
    assert held("rm -rf $OUT", dataclasses.replace(place, env={"OUT": "build src"}))


def test_a_cd_that_may_fail_counts_both_ways(place):
    assert held("cd dist; rm -rf *", place)
    for text in ("cd build; rm -rf *", "cd dist && rm -rf *", "cd dist || exit; rm -rf *", "set -e; cd dist; rm -rf *"):
        assert not held(text, place), text
    assert not held("mkdir dist; cd dist; rm -rf *", place)
    assert held("cd build; true && cd ..; rm -rf *", place)
    assert held("test -f x && cd build; rm -rf *", place)


def test_local_scripts_are_read(place):
    (place.workspace / "clean.sh").write_text('#!/usr/bin/env bash\ncd "$(dirname "$0")"\nrm -rf "$1"\n')
    (place.workspace / "test").write_text("git push\n")
    (place.workspace / "again.sh").write_text("sh again.sh\n")
    assert not held("./clean.sh build", place)
    for text in (
        "./clean.sh src",
        "bash clean.sh src",
        "cd src && ../clean.sh src",
        "./test",
        ". ./test",
        "sh again.sh",
    ):
        assert held(text, place), text


def test_taking_a_side_is_held_unless_the_files_are_in_conflict(place):
    (place.workspace / "a.py").write_text("<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> topic\n")
    for text in ("git checkout --theirs a.py", "git checkout --ours -- a.py", "git restore --theirs a.py"):
        assert not held(text, place), text
    assert rules("git checkout --theirs a.py src/main.py", place) == [("git.checkout.theirs", True)]
    for text in ("git checkout --ours .", "git restore --ours src", "git checkout -f --ours a.py", "git restore a.py"):
        assert held(text, place), text


def test_extension_modules_are_build_output_and_other_libraries_are_not(place):
    (place.workspace / "src/libcodec.so").touch()
    assert held("find . -name '*.so' -delete", place)
    assert not held("rm -f pkg/*.so pkg/_fast.cpython-311-x86_64-linux-gnu.so")
    assert held("rm vendor/libcodec.so")


def test_stored_git_aliases_are_followed(place):
    (place.home / ".gitconfig").write_text("[alias]\n\tpf = push --force\n\tst = status\n")
    assert rules("git pf", place) == [("git.push.force", True)]
    assert not held("git st", place)


def test_nothing_is_looked_up_for_a_remote_place(place):
    (place.workspace / "go.sh").write_text("git push\n")
    remote = dataclasses.replace(place, remote="web1")
    assert not held("sh go.sh", remote)
    assert rules("rm src/main.py", remote) == [("delete.source:web1", True)]
    assert JUDGE.command("touch a", remote).writes == ()


@pytest.mark.parametrize(
    ("path", "access", "tier"),
    [
        *[(path, "read", Tier.AUTONOMOUS) for path in ("src/main.py", ".env.example", "/etc/hosts", ".git/HEAD")],
        *[(path, "read", Tier.BLOCK) for path in (".env", "~/.ssh/work", "../home/.ssh/work", "outside/.ssh/work")],
        *[(path, "write", Tier.LOG) for path in ("src/new.py", ".env", ".gitignore", "../scratch", "$HOME/*")],
        *[
            (path, "write", Tier.BLOCK)
            for path in (".git/hooks/pre-push", ".git/config", "outside/a", "~/.me/a", "a\0")
        ],
    ],
)
def test_file_tools(place, path, access, tier):
    (place.workspace / "outside").symlink_to(place.home)
    assert JUDGE.file(path, access, place).tier is tier


def test_an_incomplete_command_is_held_and_says_so():
    verdict = JUDGE.command("cat <<EOF\ntext", PLACE)
    assert (verdict.tier, verdict.incomplete) == (Tier.BLOCK, True)


def test_a_held_command_is_found_wherever_it_stands():
    generator = random.Random(3)
    for _ in range(200):
        text = random_script(generator, core="git push")
        assert ("git.push", True) in rules(text), text


def test_mangled_text_always_gets_a_printable_verdict(place):
    generator = random.Random(4)
    commands = [command for path in sorted(FOLDER.glob("*.txt")) for command, _, _ in labelled(path)]
    for command in commands:
        verdict = JUDGE.command(mutated(generator, command), place)
        assert all(f"{found.reason}{found.rule}{found.command}".isprintable() for found in verdict.findings)


@pytest.mark.parametrize(
    "text",
    [
        "echo " + "{a,b}" * 40,
        "a=xx;" + "a=$a$a;" * 40,
        ":(){ :|:& };:",
        "f(){ f; }; f",
        "eval " * 100 + "ls",
        "a" * 1_000_001,
    ],
    ids=lambda text: text[:12],
)
def test_text_that_explodes_is_refused(text):
    assert ("shell.too-complex", False) in rules(text)
