import sys

import pytest

from tests.checkpoints.project import Project


@pytest.fixture
def project(request, tmp_path, monkeypatch):
    made = Project(tmp_path, watch=getattr(request, "param", "inotify") == "inotify")
    monkeypatch.setenv("HOME", str(made.home))
    yield made
    for checkpoints in made.opened:
        checkpoints.close()


@pytest.fixture
def linux():
    if sys.platform != "linux":
        pytest.skip("needs Linux")
