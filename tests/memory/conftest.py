import json
import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.memory.support import helper_of

HUB_CACHE = Path(os.environ.get("HF_HOME") or Path.home() / ".cache/huggingface") / "hub"


@pytest.fixture(scope="session")
def hub_cache():
    """The ordinary cache, so that the model is downloaded once and not for each throwaway HOME."""
    from huggingface_hub import hf_hub_download

    cache = Path(os.environ.get("HF_HUB_CACHE") or HUB_CACHE)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        if not any(cache.glob(f"models--Xenova--all-MiniLM-L6-v2/snapshots/*/{name}")):
            hf_hub_download("Xenova/all-MiniLM-L6-v2", name, cache_dir=cache)
    return cache


@pytest.fixture(autouse=True)
def no_model(workspace, tmp_path, monkeypatch):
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
def remember(me):
    def remember(*memories, **texts):
        lines = [*memories, *({"id": name, "text": text} for name, text in texts.items())]
        outcome = me("memory", "import", "-", input="\n".join(map(json.dumps, lines)))
        assert outcome.exit_code == 0, outcome.output
        return outcome

    return remember


@pytest.fixture
def search(me):
    def search(query, *flags):
        outcome = me("memory", "search", query, "--json", *flags)
        assert outcome.exit_code == 0, outcome.output
        return json.loads(outcome.stdout)

    return search


@pytest.fixture
def note(agent_folder, remember):
    """Write a file as a person would."""
    remember()

    def note(name, content):
        path = agent_folder / "memory" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
        return path

    return note
