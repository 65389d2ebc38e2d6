import json

import pytest

from me.scaffold.handbook import Handbook


@pytest.fixture
def put():
    def put(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    return put


@pytest.fixture
def handbook(tmp_path):
    """With the test's folder in the place of a home."""
    handbook = Handbook(tmp_path)
    handbook.refresh()
    return handbook


@pytest.fixture
def events(me, model):
    """Have `me run` do a task with these replies, and give its events by type."""

    def events(task, *replies, flags=(), status=0):
        model.requests.clear()
        model.will(*replies)
        outcome = me("run", "--json", "--model", "claude-sonnet-4-5", *flags, task)
        assert outcome.exit_code == status, outcome.output[-500:]
        assert not model.replies
        lines = [json.loads(line) for line in outcome.stdout.splitlines()]
        return lambda kind: [line for line in lines if line["type"] == kind]

    return events


@pytest.fixture
def profile(home, put):
    return lambda **values: put(home / ".me/profiles/claude-sonnet-4-5.json", values)


@pytest.fixture
def buggy(workspace, put):
    """A project whose test passes once `answer` holds 42."""
    put(workspace / "answer", "41\n")
    put(workspace / "test.sh", "date +%N > report.out; grep -q 42 answer\n")
    return workspace
