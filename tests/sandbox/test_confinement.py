import os
import shutil
import socket
import sys
from contextlib import contextmanager

import pytest

from me.boundary.sandbox import launcher
from tests.sandbox.machine import put

PYTHON = f"{os.path.realpath(sys.executable)} -IS"


@contextmanager
def listening(address):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(address))
        server.listen()
        yield f'{PYTHON} -c "import socket; socket.socket(socket.AF_UNIX).connect({str(address)!r})"'


def needs_abi(machine, abi):
    if machine.sandbox.name == "landlock" and launcher.landlock_abi() < abi:
        pytest.skip(f"needs Landlock ABI {abi}")


def test_workspace_and_temp_are_writable_and_the_rest_is_not(machine):
    hooks = put(machine.temp / "hooks/rc").parent
    made = machine.ok("echo a > file && mkdir d && mv file d && f=$(mktemp) && echo b > $f && echo $f").strip()
    assert machine.ok(f"cat d/file {made} {hooks}/rc", readable=[hooks]) == "a\nb\ndata\n"
    assert machine.policy().allows(made, "write")
    assert machine.refused("echo x >> ~/.bashrc").grant == f"write:{machine.home}/.bashrc"
    assert machine.refused("touch ../new").grant == f"write:{machine.home}/new"
    machine.refused(f"echo x > {hooks}/rc || mv {hooks} {hooks}2 || mv ~ ~/../moved", readable=[hooks])


def test_credentials_and_the_runtime_are_hidden(machine):
    assert machine.refused("cat ~/.ssh/id_ed25519").grant == "ssh"
    assert machine.refused("cat ~/.netrc").grant == "git"
    assert machine.refused("ln -s ~/.me/key link; cat link").grant is None
    machine.refused("ln ~/.netrc hard || echo x > ~/.me/config.json")
    machine.refused(f"cat /proc/{os.getpid()}/environ /proc/{os.getpid()}/root{machine.me_home}/key")
    assert machine.ok("cat ~/.ssh/id_ed25519; ! cat ~/.netrc 2>&-", grants=["ssh"]) == "the-ssh-key"


def test_no_grant_to_write_opens_what_is_hidden(machine):
    grants = [f"write:{machine.home}", f"write:{machine.home}/.ssh", f"write:{machine.me_home}/key", "read:~/.me/key"]
    machine.refused("cat ~/.ssh/id_ed25519 || cat ~/.me/key || mv ~/.me ~/moved || echo x > ~/.netrc", grants=grants)


def test_service_sockets_are_hidden_until_granted(machine):
    needs_abi(machine, launcher.ABI_SOCKETS)
    (machine.root / "run").mkdir()
    machine.env |= {"SSH_AUTH_SOCK": f"{machine.temp}/agent", "XDG_RUNTIME_DIR": f"{machine.root}/run"}
    with (
        listening(machine.env["SSH_AUTH_SOCK"]) as agent,
        listening(machine.root / "run/bus") as bus,
        listening(machine.home / "unknown") as unknown,
        listening(machine.workspace / "own") as own,
    ):
        machine.refused(f"{agent} || {bus} || {unknown}")
        machine.ok(f"{own} && {agent} && ! {bus} && {unknown}", grants=["ssh", "read:~/unknown"])


def test_abstract_sockets_are_hidden(machine):
    if launcher.landlock_abi() < launcher.ABI_SCOPES:
        pytest.skip("needs Landlock's scopes")
    with listening(f"\0{machine.root}") as connect:
        assert "PermissionError" in machine.run(connect).stdout


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_plan_mode_is_read_only_but_heredocs_work(machine, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    too_long_for_a_pipe = "x" * 70_000
    assert machine.ok(f"wc -c <<E\n{too_long_for_a_pipe}\nE", shell=shell, read_only=True).strip() == "70001"
    refusal = machine.refused("echo x > file", shell=shell, read_only=True, grants=[f"write:{machine.workspace}"])
    assert "plan mode" in refusal.what
    assert refusal.grant is None


def test_plan_mode_is_offline(machine):
    needs_abi(machine, launcher.ABI_TCP)
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f": < /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        machine.ok(connect)
        machine.refused(connect, read_only=True)


@pytest.mark.parametrize("workspace", ["home", "root", "/"])
def test_a_workspace_around_the_home_leaves_rc_files_alone(machine, workspace):
    put(machine.home / "bin/tool")
    machine.workspace = getattr(machine, workspace, machine.home.parents[-1])
    machine.ok("echo x > ~/project/file")
    machine.refused("echo x > ~/.bashrc || echo x > ~/.zshenv || echo x > ~/bin/tool || cat ~/.me/key ~/.netrc")
    assert not machine.policy().allows("/etc/profile", "write")


def test_the_runtime_and_the_workspace_may_hold_one_another(machine):
    machine.me_home = put(machine.workspace / "state/me/key").parent
    put(machine.workspace / "src/file")
    machine.ok("echo x > src/new; ! cat state/me/key && ! mv state moved")
    machine.me_home, machine.workspace = machine.workspace, machine.workspace / "src"
    machine.ok("echo y > new && ! cat ../state/me/key")


def test_starting_leaves_nothing_in_the_home(machine):
    before = set(machine.home.rglob("*"))
    machine.ok("true", grants=["aws", "docker", "write:~/not/yet", "read:~/.kube/config"])
    assert set(machine.home.rglob("*")) == before


def test_a_granted_file_can_be_made_replaced_and_deleted(machine):
    file = put(machine.home / "notes/file")
    machine.ok(f"sed -i s/data/new/ {file} && rm {file}", grants=[f"write:{file}"])
    machine.ok("mkdir -p ~/notes/a/b && touch ~/notes/a/b/c", grants=["write:~/notes/a/b/c"])
    machine.ok("rm ~/notes/a/b/c; ! rmdir ~/notes/a/b", grants=["write:~/notes/a/b"])
    grant = machine.refused("rmdir ~/notes/a/b").grant
    machine.ok("rmdir ~/notes/a/b", grants=[grant])


def test_a_granted_file_opens_none_of_its_neighbours(bubblewrap):
    bubblewrap.ok("echo x > ~/a && echo y > ~/b && rm ~/a && touch file", grants=["write:~/a", "write:~/b"])
    bubblewrap.refused("echo x > ~/.bashrc || rm ~/b || cat ~/.netrc", grants=["write:~/a"])
    assert not bubblewrap.policy(grants=["write:~/a"]).allows(bubblewrap.home / ".zshenv", "write")


def test_a_grant_at_the_top_keeps_other_processes_out_of_sight(bubblewrap):
    probe = f"test ! -e /proc/{os.getpid()}/environ && test ! -w /etc && : > /dev/null"
    bubblewrap.ok(probe, grants=["write:/not-there", "write:/proc", "write:/dev"])


def test_tighten_guards_what_appears_while_a_shell_runs(bubblewrap):
    with bubblewrap.started(["bash"]) as shell:

        def status(command):
            shell.stdin.write(f"{{ {command}; }} &> /dev/null; echo $?\n")
            return int(shell.stdout.readline())

        assert status("git init") == 0
        put(bubblewrap.home / ".aws/credentials")
        put(bubblewrap.home / "fresh").replace(bubblewrap.home / ".netrc")
        for _ in range(2):
            assert bubblewrap.sandbox.tighten(shell.pid, bubblewrap.policy())
        assert status("cat ~/.aws/credentials || cat ~/.netrc || touch .git/hooks/x || mv .git g") != 0
        assert status("git commit --allow-empty -m first") == 0
    assert not bubblewrap.sandbox.tighten(shell.pid, bubblewrap.policy())
