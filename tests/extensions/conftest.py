import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def by_words_alone(monkeypatch):
    """The embedder's part in a search is for the one test that asks for it."""
    monkeypatch.setattr("me.kernel.toolbox.MEANING_FROM", 10_000)


@pytest.fixture
def odd():
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("odd_server.py"))]


@pytest.fixture
def put():
    def put(path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return put
