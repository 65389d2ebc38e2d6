"""A throwaway home, workspace and temp folder, and a way to run commands confined to them."""

import os
import subprocess
from contextlib import contextmanager
from functools import cache

import pytest

from me.boundary.sandbox import build_policy, choose_sandbox, explain_refusal
from me.errors import Problem


@cache
def working_sandbox(name):
    try:
        return choose_sandbox(name).sandbox
    except Problem as problem:
        pytest.skip(f"needs {name}: {problem}")


def put(path, text="data\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


class Machine:
    def __init__(self, root, sandbox):
        self.sandbox = sandbox
        self.root, self.home, self.temp = root, root / "home", root / "tmp"
        self.workspace, self.me_home = self.home / "project", self.home / ".me"
        self.workspace.mkdir(parents=True)
        self.temp.mkdir()
        put(self.me_home / "key", "the-api-key")
        put(self.home / ".ssh/id_ed25519", "the-ssh-key")
        put(self.home / ".netrc", "the-netrc")
        put(self.home / ".bashrc", "")
        put(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "TMPDIR": str(self.temp), "LC_ALL": "C"}

    def policy(self, **options):
        return build_policy(self.workspace, self.home, self.me_home, self.env, **options)

    def wrap(self, argv, **options):
        return self.sandbox.wrap(argv, self.policy(**options), self.workspace)

    def run(self, command, shell="bash", **options):
        argv = self.wrap([shell, "-c", command], **options)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(argv, env=self.env, text=True, timeout=60, **pipes)

    def ok(self, command, **options):
        result = self.run(command, **options)
        assert result.returncode == 0, result.stdout
        return result.stdout

    def refused(self, command, shell="bash", **options):
        """Runs a command that must fail, and returns the explanation."""
        result = self.run(command, shell, **options)
        assert result.returncode != 0, result.stdout
        return explain_refusal(result.stdout, self.policy(**options), self.workspace)

    def as_operator(self, command):
        subprocess.run(["bash", "-ec", command], cwd=self.workspace, env=self.env, check=True, capture_output=True)

    @contextmanager
    def started(self, argv):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(self.wrap(argv), env=self.env, text=True, bufsize=1, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()
