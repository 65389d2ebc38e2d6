import json
import random
import socket

import pytest

from benchmarks.errors import RECORDED, misses
from me.kernel.actions import Ran
from me.limbs.statuses import failing_status
from me.scaffold.diagnosis.classify import diagnose
from me.scaffold.diagnosis.rules import rules
from tests.support.agents import attended
from tests.support.model import call, run

OPENINGS = ("Likely cause", "The same failure again", "Several tries", "The failure has not moved")


def advice(model):
    """That of these two layers, after each step."""
    told = [it.news.partition("<me:runtime>")[2] for it in model.requests[1:]]
    return [it if it.startswith(OPENINGS) else "" for it in told]


@pytest.mark.parametrize("file", sorted(RECORDED.glob("*.jsonl")), ids=lambda it: it.stem)
def test_recorded_failures_get_their_class_and_harmless_ones_raise_no_alarm(file):
    count, wrong = misses(file)
    assert len(wrong) <= count * 0.05, wrong
    assert not [it for it in wrong if "not none" in it]


@pytest.mark.parametrize(
    ("output", "trouble"),
    [
        ("main.go:4:2: no required module provides package example.com/x; to add it:", "missing_dependency"),
        ("./main.go:9:1: syntax error: unexpected }", "syntax_error"),
        ("--- FAIL: TestOpen (0.00s)\n    a_test.go:9: open x: no such file or directory\nFAIL", "test_failure"),
        ("listen tcp :8080: bind: address already in use", "port_in_use"),
        ("a.rb:1:in `require': cannot load such file -- rails (LoadError)", "missing_dependency"),
        ("12 examples, 1 failure", "test_failure"),
        ("PHP Fatal error:  Allowed memory size of 134217728 bytes exhausted", "resource_exhausted"),
        ("src/a.ts(1,15): error TS2307: Cannot find module 'zod'", "missing_dependency"),
        ("Tests run: 4, Failures: 0, Errors: 0\nrm: cannot remove 'x': Permission denied", "permission_denied"),
        ("warning: a.h: No such file or directory\n\x1b[31mSegmentation fault\x1b[0m\r\n", "unknown"),
        ("zsh: command not found: kubectl", "command_not_found"),
    ],
)
def test_other_toolchains(output, trouble):
    assert diagnose(Ran("x", 1), output).trouble == trouble


@pytest.mark.parametrize(
    ("command", "statuses", "output", "expected"),
    [
        ("grep -E 'a|b' x", [1], "", 0),
        ("grep a x", [2], "grep: x: No such file", 2),
        ("cd d && diff a b", [1], "1c1", 0),
        ("cd d && diff a b", [1], "bash: cd: d: No such file", 1),
        ("pytest && grep a x", [1], "1 failed", 1),
        ("pytest | grep FAILED", [1, 0], "FAILED", 1),
        ("grep a x; false", [1], "", 1),
        ("python - <<'E'\nexit(1)\ngrep a\nE", [1], "", 1),
        ("testrunner x", [1], "", 1),
        ("yes | head", [141, 0], "y", 0),
    ],
)
def test_statuses_that_are_answers(command, statuses, output, expected):
    assert failing_status(command, statuses[-1], statuses, output) == expected


def test_any_text_gets_a_diagnosis_and_words_alone_never_make_a_failure():
    chance = random.Random(7)
    pieces = [sign for rule in rules() for *_, sign in rule.signs] + [*"\r\n\0\ud800İ'\"|;(", "\x1b[", "<<E", "&&"] * 20
    for _ in range(150):
        command, output = ("".join(chance.choices(pieces, k=chance.randrange(12))) for _ in range(2))
        assert diagnose(Ran(command, 0), output).trouble == "none"
        assert diagnose(Ran(command, 2), output).avoid
        assert diagnose(Ran(command, None), output).cause
    assert diagnose(Ran("'" * 10**6, 1), "port 1" * 10**6 + "\nNo space left on device").trouble == "resource_exhausted"


def test_the_command(me):
    told = me("diagnose", "npm start", input="\x1b[31mError: listen EADDRINUSE :::3000\x1b[0m\r\n").output
    assert told.startswith("port_in_use") and "Do not kill" in told and "\x1b" not in told
    good = {"command": "x | head", "exit_code": 0, "output": "", "pipestatus": [127, 0]}
    lines = [json.dumps(good), "", "{", json.dumps(good | {"exit_code": "1"}), json.dumps(good | {"pipestatus": None})]
    outcome = me("diagnose", "--json", input=("\ufeff" + "\r\n".join(lines)).encode())
    answers = [json.loads(line) for line in outcome.stdout.splitlines()]
    assert [it["class"] for it in answers] == ["command_not_found", "unknown", "unknown", "none"]
    assert "Line 3 is not JSON" in answers[1]["error"] and "exit_code" in answers[2]["error"]
    assert outcome.exit_code == 1


def test_only_a_trap_or_a_repeated_failure_gets_advice(play, model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bind = f"python3 -Sc 'import socket; socket.create_server((\"127.0.0.1\", {taken.getsockname()[1]}))'"
        red = run("echo '1 failed, 2 passed'; false")
        play(red, red, run("grep x /dev/null"), run("cat a"), run("cat  a"), run(bind), run("true"), run(bind))
    told = advice(model)
    assert told[:4] == [""] * 4
    assert "Do not guess more paths" in told[4] and "Do not kill a process" in told[5]
    assert told[6:] == ["", ""]


def test_the_fallback_speaks_where_no_diagnosis_does(play, model, me):
    def tries(command, times):
        play(*(run(f"{command} # {n}") for n in range(times)))
        return advice(model)

    me("layers", "off", "supervisor", "organization", "canary")
    told = tries("sh -c 'echo odd; exit 3'", 5)
    assert [bool(it) for it in told] == [False, False, False, True, True]  # the body has its say first
    assert "verbose flag" in told[3] and "Step back" in told[4]
    assert [bool(it) for it in tries("cat a", 4)] == [False, True, False, False]
    me("layers", "off", "diagnosis")
    assert "list the parent folder" in tries("cat a", 4)[3]
    me("layers", "off", "fallback")
    assert not any(tries("cat a", 4))


async def test_the_state_of_the_terminal_and_the_sandbox_are_read_too(workspace, model, monkeypatch):
    monkeypatch.setattr("me.scaffold.diagnosis.faculty.SILENT_SECONDS", 0.3)
    seen = []
    async with attended(workspace) as watched:
        layers = watched.agent.core.layers
        watched.agent.core.ledger.listeners.append(lambda *_: seen.append((layers.trouble, bool(layers.avoid))))
        model.will(run("read -p 'Name: ' x"), run("ls"), call("send_input", text="a\n"), run("sleep 60", timeout=0.4))
        await watched.do()
    assert seen == [("interactive_prompt", True)] * 2 + [("none", False), ("terminal_session_hung", True)]
    assert "long been silent" in advice(model)[3]
    refused = diagnose(Ran("touch /x", 1), "touch: Read-only file system\n[The sandbox refused: /x is outside.]")
    assert (refused.trouble, refused.after) == ("sandbox_denied", 0)
