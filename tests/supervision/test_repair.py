import random

import pytest

from me.anatomy import extensions
from me.assembly import Agent
from me.kernel.actions import Call, Result
from me.kernel.kits import Kit
from me.kernel.tools import Tool
from me.options import Options
from me.scaffold.repair import Schemas, repair
from tests.support.model import call, run, use

MENDED = [
    ("Bash", {"cmd": "ls", "description": "List", "timeout": "5"}, "run_command", {"command": "ls", "timeout": 5}),
    ("shell", {"command": ["bash", "-lc", "a; b"]}, "run_command", {"command": "bash -lc 'a; b'"}),
    ("functions.run_comand", {"arguments": '{"command": "ls"}'}, "run_command", {"command": "ls"}),
    ("run_command", {"command": "ls", "timeout_ms": 1500}, "run_command", {"command": "ls", "timeout": 1.5}),
    ("Read", {"filePath": "f", "start_line": "3", "end_line": 7}, "read_file", {"path": "f", "offset": 3, "limit": 5}),
    (
        "str_replace_editor",
        {"command": "view", "path": "f", "view_range": [2, -1]},
        "read_file",
        {"path": "f", "offset": 2},
    ),
    (
        "edit_file",
        {"file_path": "f", "old_string": "1", "new_str": 2, "replace_all": "False"},
        "edit_file",
        {"path": "f", "old": "1", "new": "2", "replace_all": False},
    ),
    ("send_input", {"key": "enter"}, "send_input", {"keys": ["enter"]}),
    ("send_input", {"keys": '["up", "enter"]'}, "send_input", {"keys": ["up", "enter"]}),
    ("use_tool", {"name": "recall", "q": "x", "limit": "2"}, "recall_memories", {"query": "x", "limit": 2}),
    (
        "use_tool",
        {"tool": "staging_note", "args": '{"category": "Canary"}'},
        "staging_note",
        {"category": "canary"},
    ),
]
LEFT_ALONE = [
    ("run_command", {"command": "ls", "cmd": "rm f"}),
    ("run_command", {"cmd": "ls", "script": "rm f"}),
    ("run_command", {"command": ["rm", "a b"]}),
    ("run_command", {"command": "rm f", "cwd": "build"}),
    ("run_command", {"command": "ls", "run_in_background": True}),
    ("write_file", {"path": "f", "content": "x", "append": True}),
    ("write_file", {"path": "f", "content": {"a": 1}}),
    ("write_file", {"path": "f", "content": 1.10}),
    ("write_file", {"path": "f", "content": '["stays", "text"]'}),
    ("read_file", {"path": "f", "limit": "NaN"}),
    ("send_input", {"keys": "a, b"}),
    ("use_tool", {"name": "close_pane", "arguments": {"pane": "a"}, "pane": "b"}),
    ("delete_file", {"path": "f"}),
    ("unforget_memory", {"id": "f"}),
]


@pytest.fixture
def schemas(workspace):
    agent = Agent(Options(workspace), operator_present=False)
    yield Schemas(agent.core.toolbox.all())
    agent.directory.release()


def test_a_call_with_one_reading_is_mended_and_one_with_two_is_not(schemas):
    for name, arguments, *meant in MENDED:
        mended, repairs = repair(Call("1", name, arguments), schemas)
        assert (mended, bool(repairs)) == (Call("1", *meant), True)
    for name, arguments in LEFT_ALONE:
        assert repair(Call("1", name, arguments), schemas) == (Call("1", name, arguments), [])


def test_any_call_can_be_put_to_it_and_a_mended_one_needs_no_more(schemas):
    chance, calls = random.Random(3), [it[:2] for it in MENDED + LEFT_ALONE]
    keys = [key for _, arguments in calls for key in arguments]
    values = [None, True, "", "[" * 3000, [], [None], {}, *(it for _, given in calls for it in given.values())]
    for _ in range(1500):
        name = chance.choice([*schemas, *(name for name, _ in calls)])
        arguments = {chance.choice(keys): chance.choice(values) for _ in range(chance.randrange(4))}
        mended, _ = repair(Call("1", name, arguments), schemas)
        assert repair(mended, schemas) == (mended, []), (name, arguments)


def test_a_mended_call_meets_the_boundary_and_runs_unless_the_layer_is_off(play, me, workspace):
    near_miss = call("bash", cmd="echo $((6 * 7))")
    results = play(near_miss, call("shell", command="rm -r src"), run("touch made", cwd="/"), status=3)
    assert results[0] == "[exit 0]\n42"
    assert results[1].startswith("Held")
    assert "cwd: Extra inputs are not permitted" in results[2]
    assert not (workspace / "made").exists()
    assert me("layers", "off", "Repair").stdout.split()[:2] == ["repair", "off"]
    assert "There is no tool named 'bash'" in play(near_miss)[0]
    assert "Name one of: supervisor" in me("layers", "on", "nonsense").stderr


def test_a_call_to_a_kit_that_has_not_loaded_is_mended(play, monkeypatch):
    async def circle_area(radius: float) -> Result:
        """The area of a circle."""
        return Result(f"{3 * radius**2:g}")

    kit, build = Kit("shapes", "areas", lambda: [Tool(circle_area)]), extensions.build
    monkeypatch.setattr(extensions, "build", lambda core: [*build(core), kit])
    assert play(use("CircleArea", Radius="2")) == ["12"]
