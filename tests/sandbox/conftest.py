import tempfile
from pathlib import Path

import pytest

from tests.sandbox.machine import Machine, working_sandbox


@pytest.fixture
def root():
    # Shorter than tmp_path, since a socket's path has a limit.
    with tempfile.TemporaryDirectory(prefix="box") as folder:
        yield Path(folder).resolve()


@pytest.fixture(params=["bubblewrap", "landlock"])
def machine(request, root):
    return Machine(root, working_sandbox(request.param))


@pytest.fixture
def bubblewrap(root):
    return Machine(root, working_sandbox("bubblewrap"))


@pytest.fixture
def unconfined(root):
    return Machine(root, working_sandbox("none"))
