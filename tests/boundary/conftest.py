import pytest

from tests.support.agents import needs


@pytest.fixture(autouse=True)
def sandbox_programs():
    needs("bwrap", "git")


@pytest.fixture
def source(workspace):
    (workspace / "src").mkdir()
    (workspace / "src/main.py").write_text("print('precious')\n")
    return workspace / "src/main.py"


@pytest.fixture
def outside(home):
    (home / "notes").mkdir()
    (home / "notes/diary").write_text("dear diary\n")
    return home / "notes"
