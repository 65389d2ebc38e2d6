import os
import select
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from tests.sandbox.machine import put
from tests.support.agents import needs


def test_venv_and_pip(machine):
    import ensurepip

    bundled = next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"), None)
    if not bundled:
        pytest.skip("needs ensurepip's wheel")
    with zipfile.ZipFile(machine.workspace / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('installed')")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    install = f"v/bin/python {bundled}/pip install -q --no-compile --no-index --disable-pip-version-check tiny-*.whl"
    assert machine.ok(f"{sys.executable} -m venv --without-pip v && {install} && v/bin/python -m tiny") == "installed\n"


def test_npm_keeps_its_settings_but_not_its_token(machine):
    needs("npm")
    put(machine.home / ".npmrc", "package-lock=false\nupdate-notifier=false\n//localhost/:_authToken=hidden-token\n")
    put(machine.workspace / "package.json", "{}")
    put(machine.workspace / "tiny/package.json", '{"name": "tiny", "version": "1.0.0"}')
    output = machine.ok("env; cat ~/.npmrc; npm install --offline --no-audit --install-links ./tiny")
    assert "hidden-token" not in output
    assert (machine.workspace / "node_modules/tiny/package.json").exists()
    assert not (machine.workspace / "package-lock.json").exists()


def test_cargo_builds_but_cannot_plant_programs(machine):
    needs("cargo")
    machine.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    put(machine.home / ".cargo/bin/tool")
    put(machine.home / ".cargo/credentials.toml")
    machine.as_operator("cargo new --lib ../tiny; cd ../tiny; git add .; git commit -m first")
    dependency = "echo \"tiny = { git = 'file://$HOME/tiny' }\" >> Cargo.toml"
    assert "Hello" in machine.ok(f"cargo init -q --vcs none && {dependency} && cargo run -q")
    machine.refused("touch ~/.cargo/bin/x || touch ~/.cargo/config.toml || cat ~/.cargo/credentials.toml")


def test_a_dev_server_is_reached_from_a_second_sandbox(machine):
    put(machine.workspace / "page", "served")
    with machine.started([sys.executable, "-uSm", "http.server", "-b", "127.0.0.1", "0"]) as server:
        port = server.stdout.readline().split()[5]
        assert "served" in machine.ok(f"exec 3<> /dev/tcp/127.0.0.1/{port}; printf 'GET /page\\n\\n' >&3; cat <&3")


def test_root_can_work_in_a_folder_that_is_not_its_own(machine):
    if os.geteuid() != 0 or not getattr(machine.sandbox, "as_root", True):
        pytest.skip("needs root")
    os.chown(machine.workspace, 12345, 12345)
    machine.ok("touch file")


def test_programs_inherit_nothing_from_the_launcher(machine):
    del machine.env["LC_ALL"]
    assert machine.ok("yes | head -1; echo ${PIPESTATUS[0]} $LC_CTYPE; getent hosts localhost >&-") == "y\n141\n"


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_job_control_on_a_pty(machine, shell):
    needs(shell)
    put(machine.home / ".zshrc", "")
    put(machine.home / ".zshenv", "unsetopt global_rcs")
    master, slave = os.openpty()
    seen = bytearray()

    def wait_until(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, seen
            if select.select([master], [], [], 0.01)[0]:
                seen.extend(os.read(master, 4096))

    def foreground():
        try:
            return Path(f"/proc/{os.tcgetpgrp(master)}/comm").read_text().strip()
        except OSError:
            return None

    argv = machine.wrap([shell, "-i"])
    with subprocess.Popen(argv, env=machine.env, preexec_fn=lambda: os.login_tty(slave)) as process:
        try:
            for keys, program in [(b"sleep 60\n", "sleep"), (b"\x1a", shell), (b"fg\n", "sleep"), (b"\x03", shell)]:
                os.write(master, keys)
                wait_until(lambda program=program: foreground() == program)
            os.write(master, b"echo status=$? > /dev/stderr\n")
            wait_until(lambda: b"status=130" in seen)
        finally:
            process.kill()
            os.close(master)
            os.close(slave)
