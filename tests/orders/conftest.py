import json

import pytest


@pytest.fixture
def order(me):
    """Add an order through the command line, granted unless told otherwise."""

    def add(name, grant=True, **fields):
        fields = fields if {"cron", "watch"} & fields.keys() else {"every": "1h", **fields}
        added = me("orders", "add", name, "--file", "-", *["--grant"] * grant, input=json.dumps(fields))
        assert added.exit_code == 0, added.output
        return added.output

    return add


@pytest.fixture
def briefed(me):
    return lambda *flags: json.loads(me("briefing", "--json", *flags).stdout)


@pytest.fixture
def states(me):
    return lambda *flags: {it["name"]: it["state"] for it in json.loads(me("orders", "list", "--json", *flags).stdout)}
