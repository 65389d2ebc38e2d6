import json

import pytest


@pytest.fixture(autouse=True)
def offline(workspace, no_model):
    pass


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
