import subprocess

import pytest

from tests.support.agents import needs
from tests.support.model import Refusal, call, run, send


@pytest.fixture(autouse=True, params=["with /proc", "without /proc"])
def probe(request, monkeypatch, tmp_path):
    if request.param == "without /proc":
        monkeypatch.setattr("me.limbs.waiting.PROC", tmp_path / "no-proc")
    return request.param


once = pytest.mark.parametrize("probe", ["with /proc"], indirect=True)


def waits(result):
    return result.startswith("[Waiting for input")


def test_read_p(play):
    asked, answered = play(run("read -p 'Name: ' name; echo hello $name"), send("Ada\n"))
    assert waits(asked)
    assert asked.endswith("Name:")
    assert answered == "[exit 0]\nAda\nhello Ada"


def test_silent_work_is_not_taken_for_waiting(play):
    assert play(run("echo -n working; sleep 0.6; echo ' done'")) == ["[exit 0]\nworking done"]


@pytest.mark.parametrize(("repl", "leave"), [("python3 -q", "exit()\n"), ("node", ".exit\n")])
def test_repl(play, repl, leave):
    needs(repl.split()[0])
    results = play(run(repl), send("x = 6 * 7\n"), send("x + 100\n"), send(leave))
    assert all(map(waits, results[:3]))
    assert "\n142\n" in results[2]
    assert "6 * 7" not in results[2]
    assert results[3].startswith("[exit 0]")


def test_a_repl_is_waited_for_while_it_computes(play):
    assert "\nslept\n" in play(run("python3 -q"), send("import time; time.sleep(0.5); print('sle' + 'pt')\n"))[1]


@once
def test_typing_gives_the_new_lines_unless_earlier_ones_were_redrawn(play):
    menu = r"""printf '%s\n' {1..60} a b; while read -rp '> ' n; do printf "$n"; done"""
    same, redrawn, compaction = "same\\n\n", "\\e[7AX\\e[7B\\r\n", Refusal(400, "prompt is too long")
    *results, _, compacted = play(
        run(menu), send(same), send(same), send(redrawn), call("read_output"), compaction, send(same)
    )
    assert "\n60\nX\nb\n" in compacted
    assert results[1] == results[2] == "[Waiting for input: use send_input. New in main:]\n> same\\n\nsame\n>"
    assert all("\n60\nX\nb\n" in result for result in results[3:])


def test_less(play):
    needs("less")
    results = play(run("seq 1000 > n; less n"), send("/^500\n"), send("q"))
    assert "\n1\n2\n" in results[0]
    assert "\n500\n501\n" in results[1]
    assert results[2] == "[exit 0]"


def test_vim(play, workspace):
    needs("vim")
    results = play(run("vim -u NONE -N note.txt"), send("ifirst\nsecond", "escape"), send("ggAly\x1b:wq\n"))
    assert "first\nsecond\n~" in results[1]
    assert results[2] == "[exit 0]"
    assert (workspace / "note.txt").read_text() == "firstly\nsecond\n"


@once
def test_interactive_rebase(play, workspace):
    needs("vim", "git")
    results = play(
        run("git init -q; for n in 1 2 3; do echo $n > f$n; git add .; git commit -qm c$n; done"),
        run("GIT_EDITOR='vim -u NONE -N' git rebase -i HEAD~2"),
        send(":2s/pick/fixup/\n"),
        send(":wq\n"),
    )
    assert "pick" in results[1]
    assert "Successfully rebased" in results[3]
    assert subprocess.check_output(["git", "log", "--format=%s"], text=True).split() == ["c2", "c1"]


def test_a_nested_shell_without_hooks_is_driven_by_typing(play):
    results = play(run("sh"), send("echo $((6 * 7))\n"), run("echo no"), send("exit\n"))
    assert "\n42\n" in results[1]
    assert results[2].startswith("[Not run")
    assert results[3].startswith("[exit 0]")


@once
def test_a_command_typed_at_the_prompt_reports_its_end(play):
    assert play(send("echo typed; (exit 3)\n")) == ["[exit 3]\ntyped"]


@once
def test_read_output_waits_for_the_end(play, workspace):
    def let_it_end(request):
        (workspace / "go").touch()
        return call("read_output", wait=20)

    results = play(run("until [ -e go ]; do sleep 0.05; done; sleep 0.5; echo over", timeout=0), let_it_end)
    assert results[1] == "[exit 0]\nover"


@once
def test_input_that_would_be_lost_or_misread_is_refused(play):
    results = play(run("read -p 'Line: ' line"), send("x" * 5000 + "\n"), send("", "any key"), send("", "ctrl+c"))
    assert "would cut a line" in results[1]
    assert "no key named" in results[2]
    assert results[3].startswith("[exit 130]")


def test_headless_a_password_prompt_is_left_for_the_operator(play):
    results = play(run("read -s -p 'Token: ' token"), send("a guess\n"), send("", "ctrl+c"), status=3)
    assert "asks for a password" in results[0]
    assert results[1].startswith("Not typed")


@once
def test_stepping_through_a_loop_is_not_taken_for_being_stuck_in_one(play, model, workspace):
    (workspace / "sum.py").write_text("total = 0\nfor n in range(99):\n    total += n\n")
    results = play(run("python3 -m pdb sum.py"), *[send("n\n")] * 16)
    assert all(map(waits, results))
    assert "<me:runtime>" not in model.requests[-1].everything
