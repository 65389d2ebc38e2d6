import gc
import json
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from me.app.cli import me as command_line
from me.collector import collect_seldom
from tests.memory.support import helper_of
from tests.support.agents import needs
from tests.support.model import Model
from tests.support.sshd import SSHD, serving_ssh

HUB_CACHE = Path(os.environ.get("HF_HOME") or Path.home() / ".cache/huggingface") / "hub"


def pytest_collection_finish():
    """What has been imported stays, and the collector would walk all of it again and again."""
    gc.freeze()
    collect_seldom()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so there a skip is a fault."""
    report = yield
    if report.skipped and os.environ.get("ME_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped, which is not allowed here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def no_flush(monkeypatch):
    """Only a power cut could tell, and waiting for the disk is a large part of a short run."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A throwaway HOME, with ME_HOME in it."""
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".bashrc").write_text("PS1='$ '\n")
    (folder / ".zshrc").write_text("PS1='%% '\n")
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "ME_", "XDG_", "GIT_", "ZDOTDIR"))]:
        if name != "ME_NO_SKIPS":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("SHELL", shutil.which("bash"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    return folder


@pytest.fixture
def workspace(tmp_path, home, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def agent_folder(home):
    return home / ".me" / "agents" / "project"


@pytest.fixture
def settings(home):
    def write(**values):
        (home / ".me").mkdir(exist_ok=True)
        (home / ".me" / "settings.json").write_text(json.dumps(values))

    return write


@pytest.fixture(params=["bash", "zsh"])
def shell(request, home, monkeypatch):
    needs(request.param)
    monkeypatch.setenv("SHELL", shutil.which(request.param))
    return request.param


@pytest.fixture(scope="session")
def hub_cache():
    """The ordinary cache, so that the model is downloaded once and not for each throwaway HOME."""
    from huggingface_hub import hf_hub_download

    cache = Path(os.environ.get("HF_HUB_CACHE") or HUB_CACHE)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        if not any(cache.glob(f"models--Xenova--all-MiniLM-L6-v2/snapshots/*/{name}")):
            hf_hub_download("Xenova/all-MiniLM-L6-v2", name, cache_dir=cache)
    return cache


@pytest.fixture
def no_model(home, tmp_path, monkeypatch):
    """A helper finds no model unless the test asks for `meaning`. Afterwards the test's helpers are ended."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no-models"))
    yield
    for pid_file in tmp_path.rglob("index/pid"):
        if helper := helper_of(pid_file.parents[1]):
            with suppress(ProcessLookupError):
                os.kill(helper.pid, signal.SIGKILL)


@pytest.fixture
def meaning(hub_cache, no_model, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(hub_cache))
    # On a busy machine, loading can take longer than a request waits.
    monkeypatch.setattr("me.memory.recollection.PATIENCE_SECONDS", 60)
    monkeypatch.setattr("me.memory.recollection.LONGEST_WAIT_SECONDS", 60)


@pytest.fixture
def model(home, no_model, monkeypatch):
    with Model() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "key-for-the-test-server")
        monkeypatch.setattr("me.cortex.client.FIRST_WAIT", 0.001)
        monkeypatch.setattr("me.senses.sensorium.PATIENCE", 10)  # a busy machine is no hung mount
        yield server
        server.shutdown()
    assert server.rejected == []


@pytest.fixture
def sshd(home, tmp_path):
    """A real sshd on loopback, which `ssh box` reaches as this user."""
    needs("ssh", "ssh-keygen", SSHD)
    with serving_ssh(home, tmp_path) as remote_home:
        yield remote_home


@pytest.fixture
def me(workspace):
    """The `me` command, in this process so that the SDK is imported only once."""
    return lambda *arguments, **more: CliRunner().invoke(command_line, arguments, catch_exceptions=False, **more)


@pytest.fixture
def play(me, model):
    """Have `me run` play these replies, and give each one's result."""

    def play(*replies, mode="default", status=0, flags=()):
        model.requests.clear()
        model.will(*replies)
        outcome = me("run", "--mode", mode, *flags, "Do it.")
        assert outcome.exit_code == status, outcome.output
        return model.results

    return play
