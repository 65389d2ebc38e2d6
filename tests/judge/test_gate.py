import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from me.app.cli import me


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("ME_HOME", raising=False)
    folder = tmp_path / ".me/programs"
    folder.mkdir(parents=True)
    return folder


def gate(*arguments, stdin=None):
    return CliRunner().invoke(me, ["gate", "--workspace", "/srv/app", *arguments], input=stdin)


def tier(command):
    return json.loads(gate("--json", command).output)["tier"]


def test_explains_each_finding():
    output = gate("make && rm -r src").output
    assert output.startswith("block: It deletes src")
    assert all(text in output for text in ("rm -r src", "rule delete.source", "/srv/app/src", "make"))


def test_lines_as_people_save_them_and_bad_ones():
    result = gate("--json", stdin=b'\xef\xbb\xbf{"command": "ls"}\r\n\r\n[1]\n{oops\xff\n{"command": "git push"}')
    answers = [json.loads(line) for line in result.output.splitlines()]
    assert [answer["tier"] for answer in answers] == ["autonomous", "block", "block", "block"]
    assert [answer.get("error", "")[:6] for answer in answers] == ["", "Line 3", "Line 4", ""]
    assert result.exit_code == 1


def test_each_line_is_answered_before_the_next_is_read():
    argv = [sys.executable, "-c", "from me.app.cli import me; me()", "gate", "--json"]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env) as process:
        print('{"command": "ls"}', file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["tier"] == "autonomous"


def test_needs_a_command():
    assert gate().exit_code == 2


def test_the_operator_adds_and_overrides_knowledge(programs):
    assert (tier("shipit go"), tier("kubectl apply -f a")) == ("log", "block")
    text = '[shipit]\ndefault = "publish"\nread = ["status"]\nwraps = ["exec"]\n[kubectl]\nedit = ["apply"]\n'
    (programs / "mine.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    commands = ["shipit go", "shipit status", "shipit exec rm a.py", "kubectl apply -f a", "kubectl delete a"]
    assert list(map(tier, commands)) == ["block", "autonomous", "block", "log", "block"]


@pytest.mark.parametrize(
    "line", ["read = =", 'read = "status"', 'raed = ["a"]', 'default = "fine"', 'writes = ["frist"]', 'needs = ["x"]']
)
def test_invalid_knowledge_names_its_file_and_line(programs, line):
    (programs / "mine.toml").write_text(f"[a]\nread = []\n[b]\n{line}\n")
    result = gate("ls")
    assert result.exit_code == 1
    assert "mine.toml" in result.output
    assert "line 4" in result.output
