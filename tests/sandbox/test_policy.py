import pytest

from me.boundary.sandbox import choose_sandbox, describe, explain_refusal, launcher
from me.boundary.sandbox.grants import SERVICES
from me.boundary.sandbox.inodes import Inodes
from me.errors import Problem
from tests.sandbox.machine import put


def test_file_tools_obey_the_same_limits(unconfined):
    unconfined.as_operator("git init; ln -s ~/.ssh keys; ln -s ~/.bashrc rc; ln -s loop loop")
    policy = unconfined.policy()
    for path in ("new/file", ".git/HEAD", "loop"):
        assert policy.allows(path, "write")
    for path in ("rc", "../x", ".git/hooks/pre-commit", ".git/config", ".git/commondir", "/etc/hosts"):
        assert policy.allows(path, "read")
        assert not policy.allows(path, "write")
    for path in ("keys/id_ed25519", "../.me/key", "../.aws/not-yet", "/proc/self/environ", "/dev/sda", "a\0b"):
        assert not policy.allows(path, "read")
    assert not unconfined.policy(read_only=True).allows("file", "write")


def test_grants_keep_variables(unconfined):
    policy = unconfined.policy(grants=["aws", "env:MY_TOKEN"])
    assert [policy.keeps(name) for name in ("AWS_SECRET_ACCESS_KEY", "MY_TOKEN", "GH_TOKEN")] == [True, True, False]


def test_a_link_left_where_a_grant_points_is_not_followed(unconfined):
    (unconfined.temp / "out").symlink_to(unconfined.home)
    assert not unconfined.policy(grants=[f"write:{unconfined.temp}/out"]).allows("../.bashrc", "write")


def test_a_link_left_in_temp_opens_nothing(unconfined):
    (unconfined.temp / "ssh-abcdefgh").symlink_to(unconfined.home / ".netrc")
    (unconfined.temp / "cache").symlink_to(put(unconfined.home / ".config/file").parent)
    unconfined.env["GOCACHE"] = str(unconfined.temp / "cache")
    policy = unconfined.policy(grants=["ssh"])
    assert not policy.allows("../.netrc", "read")
    assert not policy.allows("../.config/file", "write")


def test_variables_that_point_at_broad_places_hide_and_open_nothing(unconfined):
    home = str(unconfined.home)
    unconfined.env |= {"HISTFILE": "/dev/null", "XDG_RUNTIME_DIR": "/tmp", "GNUPGHOME": home, "GOCACHE": home}
    policy = unconfined.policy(grants=["gpg"])
    assert policy.allows("/tmp/file", "write")
    assert policy.allows("../.bashrc", "read")
    assert not policy.allows("../.bashrc", "write")


def test_a_workspace_that_is_the_runtime_is_refused(unconfined):
    unconfined.workspace = unconfined.me_home
    with pytest.raises(Problem, match="project's folder"):
        unconfined.policy()


@pytest.mark.parametrize("grant", ["sudo", "write:", "write:relative", "env:A B", "env:*", ""])
def test_an_unknown_grant_lists_the_valid_ones(grant):
    with pytest.raises(Problem, match=r"write:/path.*ssh, git"):
        describe(grant)


def test_each_grant_has_its_own_phrase(root):
    grants = [*SERVICES, f"write:{root}", f"write:{root}/new", f"remove:{root}", f"read:{root}", "env:A"]
    assert len(set(map(describe, grants))) == len(grants)


@pytest.mark.parametrize(
    ("output", "grant"),
    [
        ("git@host: Permission denied (publickey).\r\nfatal: Could not read from remote repository.", "ssh"),
        ("OSError: [Errno 30] Read-only file system: '/opt/my app/x'", "write:/opt/my app/x"),
        ("touch: cannot touch ‘/opt/x’: Read-only file system", "write:/opt/x"),
        ("/bin/sh: 1: cannot create /opt/x: Read-only file system", "write:/opt/x"),
        ("zsh:1: read-only file system: /opt/x", "write:/opt/x"),
        ("npm error EROFS: read-only file system, mkdir '/opt/x'", "write:/opt/x"),
        ("error: failed to open: `/opt/x`\n\nCaused by:\n  Read-only file system (os error 30)", "write:/opt/x"),
    ],
)
def test_refusals_name_their_grant(unconfined, output, grant):
    assert explain_refusal(output, unconfined.policy(), unconfined.workspace).grant == grant


@pytest.mark.parametrize(
    "output",
    [
        "",
        "cat: /etc/missing: No such file or directory",
        "cat: ~/.ssh/missing: No such file or directory",
        "/bin/bash: line 1: ./run.sh: Permission denied",
        "/usr/bin/env: 'run': Permission denied",
        "PermissionError: [Errno 13] Permission denied: 'locked.txt'",
        "ERROR:  permission denied for table users",
        "E   AssertionError: expected 'Read-only file system'",
        "/usr/lib/python3/x.py:12: AssertionError: permission denied",
        "curl: (6) Could not resolve host: nowhere.invalid",
        "curl: (7) Failed to connect to localhost port 3000: Connection refused",
        "Unable to locate credentials",
        "Permission denied: '" + "a/" * 900 + "\0'",
    ],
)
def test_ordinary_failures_raise_no_alarm(unconfined, output):
    assert explain_refusal(output, unconfined.policy(), unconfined.workspace) is None


def test_plan_mode_explains_a_failed_lookup(unconfined):
    refusal = explain_refusal("Could not resolve host: a.invalid", unconfined.policy(read_only=True), unconfined.root)
    assert refusal == ("plan mode is offline", None)


def test_a_bubblewrap_that_fails_is_passed_over_with_its_reason(root, monkeypatch):
    put(root / "bwrap", "#!/bin/sh\necho 'bwrap: no namespaces here' >&2; exit 1").chmod(0o755)
    monkeypatch.setenv("PATH", str(root))
    sandbox, shortfall = choose_sandbox("auto")
    assert sandbox.name == ("landlock" if launcher.landlock_abi() >= launcher.ABI_RENAME else "none")
    assert "no namespaces here" in shortfall
    assert sandbox.limits
    (root / "bwrap").unlink()
    with pytest.raises(Problem, match="Install"):
        choose_sandbox("bubblewrap")
    with pytest.raises(Problem, match="auto, bubblewrap"):
        choose_sandbox("jail")


def test_a_path_that_is_made_or_replaced_is_noticed_in_a_folder_that_was_still(tmp_path, monkeypatch):
    monkeypatch.setattr("me.boundary.sandbox.inodes.TICK_NS", 0)
    key, login = put(tmp_path / "keys/id"), tmp_path / "config/tool/login"
    for change in (lambda: put(tmp_path / "keys/new").replace(key), lambda: put(login), key.unlink):
        inodes = Inodes([key, login])
        assert not inodes.changed()
        stamp = key.parent.stat().st_ctime_ns
        while put(tmp_path / "clock").stat().st_ctime_ns <= stamp:
            pass
        change()
        assert inodes.changed()
