"""Every file of the home, cut short or invalid."""

import json
import shutil
from contextlib import suppress

import pytest

from me.store.files import read_lines
from tests.faults.job import ODD_SERVER, Job, with_a_child
from tests.faults.nursery import assert_no_crash
from tests.support.model import call, run, use

LISTINGS = (
    "agents, body, briefing, diagnose, diff, gate, held, layers, permissions, skills, status, steps, steps 2, "
    "steps 2 --sent, steps 2 3, tools, workflows, daemon list, daemon journal, forecast list, mcp list, memory runs, "
    "library list, model list, orders list, orders show count, "
    "oss topics, oss claims, oss health, peers list, "
    "daemon journal --json, memory runs --json, body --json, ontology merges, replay 1 3, "
    "theme list, ontology sources, undo -y, redo -y, fork 3"
)
SCREENS = ("timeline", "daemons", "children", "briefing", "agents", "interventions", "feeds", "body", "context")
LEFT_TO_PEOPLE = ("settings.json", "config.json", "embodiment.json", "working_set.json", "sensors.json", "count.json")
NEVER_MADE = (
    "settings.json cockpit.json keys.json peers.json operator.md themes/mine.json programs/mine.toml commands/mine.md "
    "profiles/mine.yaml domains/mine.yaml roles/mine.yaml workflows/mine.yaml skills/mine.md "
    "agents/project/scaffold.json agents/project/personality.md agents/project/tools/mine.py "
    "agents/project/tool_manifest.json agents/project/mcp_registry.json agents/project/feeds.json"
)
STRANGERS = (None, 7, -1.5, "x", "7", [], [None], {}, {"x": 1})


def with_a_stranger(value, chance):
    """The same JSON, with one value missing or of another type."""
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.1:
        return chance.choice(STRANGERS)
    place = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[place] = with_a_stranger(value[place], chance)
    if chance.random() < 0.2:
        del value[place]
    return value


def with_each_stranger(value):
    """The same JSON, with each value in turn missing or of each other type."""
    yield from STRANGERS
    if isinstance(value, dict):
        for key in value:
            yield {name: it for name, it in value.items() if name != key}
            yield from (value | {key: it} for it in with_each_stranger(value[key]))
    elif isinstance(value, list) and value:
        yield from ([it, *value[1:]] for it in with_each_stranger(value[0]))


def spoilt(path, chance):
    data = path.read_bytes()
    cut = chance.randrange(len(data) + 1)
    if path.suffix in (".json", ".jsonl") and chance.random() < 0.7:
        with suppress(ValueError):
            parts = data.splitlines() if path.suffix == ".jsonl" else [data]
            for at in chance.sample(range(len(parts)), min(len(parts), 3)):
                parts[at] = json.dumps(with_a_stranger(json.loads(parts[at]), chance)).encode()
            return b"\n".join(parts) + b"\n"
    return chance.choice([b"", data[:cut], data[:cut].ljust(len(data), b"\0"), chance.randbytes(200)])


def with_every_wrong_line(path):
    kinds = {tuple(line): line for line in read_lines(path)}
    lines = (it for line in kinds.values() for it in with_each_stranger(line))
    return path.read_bytes() + "".join(json.dumps(it) + "\n" for it in lines).encode()


@pytest.fixture
def lived_in(nursery, me, model, home, workspace):
    """A copy of a home in which most kinds of file have been made."""
    order = json.dumps({"every": "5s", "check": "false", "rules": [{"status": "failure", "level": 2}]})
    me("orders", "add", "count", "--file", "-", "--grant", input=order)
    me("orders", "run", "count")
    me("mcp", "add", "odd", *ODD_SERVER)
    (workspace / "people.csv").write_text("name,email\nAl Po,al@x.test\nAl Po,AL@x.test\n")
    more = [
        *with_a_child("first"),
        use("store_memory", content="The port is 5432."),
        use("staging_note", category="observation", text="It is slow.", why="It was timed."),
        use("oss_add_topic", topic="widget"),
        use("oss_submit", topic="widget", claim="Widget 2.0 is out.", source="README.md"),
        use("ontology_ingest", path="people.csv"),
        call("record_decision", choice="go on", rationale="the task needs it"),
    ]
    job = Job(model, workspace, "first", more)
    assert nursery.me("run", job.task).returncode == 0
    nursery.clear()
    for name in NEVER_MADE.split():
        (path := home / ".me" / name).parent.mkdir(exist_ok=True)
        path.touch()
        path.write_text(path.read_text() or ("" if path.suffix == ".toml" else "{}"))
    return shutil.copytree(home / ".me", home.parent / "whole", symlinks=True, ignore=lambda *_: ["socket"])


def test_damaged_files_are_named_or_done_without(lived_in, nursery, me, model, home, rounds):
    """A refusal must name a damaged file. That one is then put back, as its owner would, until the agent works.

    The first round gives each log every kind of wrong line."""
    me_home = home / ".me"
    files = sorted(path.relative_to(lived_in) for path in lived_in.rglob("*") if path.is_file())
    model.strict = False  # a damaged conversation may be one that a server refuses
    for number, chance in enumerate(rounds(1)):
        nursery.clear()
        shutil.rmtree(me_home)
        shutil.copytree(lived_in, me_home, symlinks=True)
        share = chance.choice([0.1, 0.3, 1])
        damaged = {me_home / name: spoilt(lived_in / name, chance) for name in files if chance.random() < share}
        if not number:
            logs = [it for it in files if it.suffix == ".jsonl" and "conversations" not in it.parts]
            damaged |= {me_home / name: with_every_wrong_line(lived_in / name) for name in logs}
        for path, data in damaged.items():
            path.unlink()
            path.write_bytes(data)

        while True:
            model.replies[:] = [run("echo $((6 * 7)) | tee answer"), use("oss_list_topics"), "It works."]
            ended = nursery.me("run", "--continue", "--agent", "project", "Go on.")
            if "It works." in ended.output:
                break
            named = [path for path in damaged if str(path) in ended.output.splitlines()[-1]]
            assert named, ended.output
            assert named[0].read_bytes() == damaged.pop(named[0])
            shutil.copy(lived_in / named[0].relative_to(me_home), named[0])
        assert all(path.read_bytes() == data for path, data in damaged.items() if _is_invalid(path, data))

        model.requests.clear()
        with nursery.cockpit("--continue", "--agent", "project", "Again.") as person:
            person.wait_for(lambda: model.requests)
            for name in chance.sample(SCREENS, 2):
                person.type(f"/{name}\n")
                person.watch(0.4)
                person.press("escape")
                person.watch(0.15)
        assert person.process.returncode == 0, person.text
        for words in LISTINGS.split(", "):
            assert_no_crash(me(*words.split()).output)


def _is_invalid(path, data):
    return path.name in LEFT_TO_PEOPLE and not data.endswith(b"\n")


def test_a_step_with_values_of_the_wrong_type_is_passed_over(play, me, agent_folder):
    play(run("echo one"))
    with (agent_folder / "current/events.jsonl").open("a") as events:
        events.write('{"type": {}}\n{"type": "heard", "text": 7}\n{"type": "replied", "text": 7, "thinking": ""}\n')
    (agent_folder / "current/state.json").write_text('{"working_set": 7, "usage": {"cost": "x"}, "sensors": [7]}')
    (agent_folder / "current/moment.json").write_text('{"sent": 7, "ended": "x"}')
    for words in ("steps", "steps 2", "steps 1 2", "body", "run --continue Again."):
        assert me(*words.split()).exit_code == 0
