import re

import psutil

from me.kernel.intents import Interrupt, Say
from tests.support.agents import attended, until
from tests.support.model import call, run, send, use


def test_directory_variables_and_the_users_rc_persist(play, shell, home, workspace):
    with (home / f".{shell}rc").open("a") as rc:
        rc.write("alias greet='echo hello from rc'\nalias printf=false\n")
    (workspace / "sub").mkdir()
    results = play(run("cd sub; colour=teal"), run("echo $colour ${PWD##*/}; greet"), run("printf x || echo -n tail"))
    assert results == ["[exit 0]", "[exit 0]\nteal sub\nhello from rc", "[exit 0]\ntail"]


def test_commands_reach_the_shell_as_written(play, shell):
    results = play(
        run("cat <<'EOF'\n\tindented! 日本語 ✓\nEOF"),
        run('echo "wow!not-history" # a comment'),
        run("echo one\nfalse\necho two\n"),
        run("false"),
        run("# only a comment"),
        run(f"echo {'x' * 9000} | wc -c"),
    )
    assert results[:3] == ["[exit 0]\n\tindented! 日本語 ✓", "[exit 0]\nwow!not-history", "[exit 0]\none\ntwo"]
    assert results[3:] == ["[exit 1]", "[There was nothing to run.]", "[exit 0]\n9001"]


FAILS = [
    ("echo ERROR fatal failure", False),
    ("(exit 3) | cat", True),
    ("yes | head -1", False),
    ("echo a | grep b", False),
    ("grep b /no/such/file", True),
    ("ls /no/such/file && grep a b", True),
    ("echo )", True),
]


def test_failure_is_judged_by_status_alone(play, model):
    play([run(command) for command, _ in FAILS], mode="unrestricted")
    results = model.requests[1].body["messages"][-1]["content"]
    assert [(command, result["is_error"]) for (command, _), result in zip(FAILS, results, strict=False)] == FAILS


def test_output_is_clean_and_cannot_fake_the_end_of_a_command(play):
    assert play(
        run(r"printf '\e[31mred\e[0m\n10%%\r50%%\r\e[K100%%\na\nb\n\e[2A\e[2KA\n\n\e]0;title\a'"),
        run(r"printf '\e]133;D;0;0;/\a'; echo real; (exit 4)"),
    ) == ["[exit 0]\nred\n100%\nA\nb", "[exit 4]\nreal"]


def test_long_output_gives_head_and_tail_and_the_rest_stays_readable(play):
    def go_on(request):
        return call("read_output", offset=int(re.search(r"offset=(\d+)", request.result)[1]))

    cut, rest, _, middle = play(run("seq 200000"), go_on, run("true"), call("read_output", offset=123456))
    head, tail = re.split(r"\n\[….*\n", cut)
    assert len(cut) < 17_000
    assert "200,000 lines" in cut
    assert tail.endswith("199999\n200000")
    assert int(rest.split()[0]) == int(head.split()[-1]) + 1
    assert middle.startswith("123456\n123457\n")


def test_one_huge_line_can_be_paged_too(play):
    cut, page = play(run("seq -s, 100000"), call("read_output", offset=70))
    assert len(cut) < 20_000
    assert ",49000," in page


def test_at_its_timeout_a_command_runs_on_and_its_end_arrives_unasked(play, model):
    results = play(
        run("mkfifo go; echo begun; cat go; (exit 7)", timeout=0.3),
        run("echo too soon"),
        run("echo finished > go; while pgrep -xf 'cat go' >/dev/null; do :; done", pane="other"),
        run("true"),
    )
    assert "Still running" in results[0]
    assert "begun" in results[0]
    assert "[open loops] - main: `mkfifo go" in model.requests[1].news
    assert results[1].startswith("[Not run")
    assert re.search(r"\[pane main\]\n.* ended: exit 7\. Its last output:\nfinished", model.requests[-1].everything)


def test_a_server_in_one_pane_is_tested_from_another(play, workspace):
    (workspace / "page.txt").write_text("served\n")

    def fetch(request):
        port = re.search(r"port (\d+)", request.everything)[1]
        url = f"http://127.0.0.1:{port}/page.txt"
        return run(f"python3 -c \"import urllib.request as u; print(u.urlopen('{url}').read())\"", pane="client")

    results = play(
        run("python3 -m http.server 0 --bind 127.0.0.1", pane="server", timeout=0),
        call("read_output", until=r"port \d+"),
        fetch,
        call("read_output", pane="server", until="GET /page"),
        use("close_pane", pane="server"),
    )
    assert "served" in results[2]
    assert "GET /page.txt" in results[3]
    assert results[4] == "Closed server."


def test_job_control(play, shell):
    results = play(
        run("sleep 99", timeout=0.3), send("", "ctrl+z"), run("jobs"), run("fg", timeout=0.3), send("", "ctrl+c")
    )
    assert "sleep 99" in results[2]
    assert results[4].startswith("[exit 130]")


def test_an_open_quote_is_cancelled(play, shell):
    results = play(run("echo 'unclosed"), run("cat <<EOF\nno end"), run("echo fine"))
    assert all("left open" in result for result in results[:2])
    assert results[2] == "[exit 0]\nfine"


ENDINGS = [("sleep 99 & disown; exit 5", 5), ("kill -9 $$", 137), ("exec true", 0)]


def test_a_shell_that_ends_is_replaced_in_the_same_directory(play, shell, workspace):
    (workspace / "sub").mkdir()
    results = play(run("cd sub"), *(run(it) for command, _ in ENDINGS for it in (command, "echo ${PWD##*/}")))
    for (_, status), result in zip(ENDINGS, results[1::2], strict=True):
        assert result.startswith(f"[exit {status}. The shell itself ended")
    assert results[2::2] == ["[exit 0]\nsub"] * 3


ENTERING = ["exec bash", "exec zsh", "bash", "zsh", "bash --norc"]


def test_commands_report_their_end_in_a_nested_or_replaced_shell(play, shell):
    replies = [
        [run("outer=1", restart=True), run(it), run(f"echo {n}$outer; (exit 6)")] for n, it in enumerate(ENTERING)
    ]
    assert play(*replies) == [f"[exit 6]\n{n}" for n in range(len(ENTERING))]


def test_leaving_a_nested_shell_returns_to_the_outer_one(play):
    assert play(run("outer=1"), run("bash"), run("exit"), run("echo $outer"))[3] == "[exit 0]\n1"


def test_an_rc_file_that_replaces_the_prompt_hook_loses_nothing(play, home):
    (home / ".bashrc").write_text("PROMPT_COMMAND='PS1=\"fancy> \"; PS2=more'\nset -o vi\n")
    results = play(run("(exit 2)"), run("echo 'open"), run("source ~/.bashrc"), run("(exit 3)"))
    assert (results[0], results[3]) == ("[exit 2]", "[exit 3]")
    assert "left open" in results[1]


def test_an_rc_file_may_ask_a_question(play, home):
    (home / ".bashrc").write_text("read -p 'Update now? ' answer\n")
    results = play(run("echo $answer"), send("no\n"), run("echo $answer"))
    assert "start-up" in results[0]
    assert "Update now?" in results[0]
    assert results[2] == "[exit 0]\nno"


def test_restart_replaces_a_wedged_pane(play):
    results = play(run("trap '' INT HUP; while :; do sleep 1; done", timeout=0.2), run("echo free", restart=True))
    assert results[1] == "[exit 0]\nfree"


def test_the_key_and_the_history_stay_out_of_the_pane(play, home):
    assert play(run("echo key=$ANTHROPIC_API_KEY"), run("exit"), mode="unrestricted")[0].startswith("[exit 0]\nkey=\n")
    assert not (home / ".bash_history").exists()


def test_no_process_outlives_the_run(play, workspace):
    play(
        run("nohup sleep 97 >/dev/null & echo $! > pids; setsid -f sh -c 'echo $$ >> pids; exec sleep 98'"),
        run("until [ $(wc -l < pids) = 2 ]; do :; done"),
        mode="unrestricted",
    )
    pids = [int(pid) for pid in (workspace / "pids").read_text().split()]
    assert len(pids) == 2
    assert [pid for pid in pids if psutil.pid_exists(pid) and psutil.Process(pid).status() != "zombie"] == []


def test_the_pyte_engine_serves_by_setting(play, settings, monkeypatch):
    settings(screen_engine="pyte")
    monkeypatch.setattr("me.limbs.screen.ghostty_engine.GhosttyScreen", None)
    assert "名前?" in play(run("read -p '名前? ' name"))[0]


async def test_an_interrupt_that_a_command_swallows_reaches_the_next_and_no_program_twice(workspace, model):
    first = "trap 'sleep 0.3; echo once >> got; exit' INT; touch begun; while :; do sleep 0.02; done"
    model.will(run(f'sh -c "{first}"; sleep 99'))
    async with attended(workspace) as watched:
        watched.send(Say("Go."))
        await until((workspace / "begun").exists)
        pane = next(iter(watched.agent.panes))
        watched.send(Interrupt())
        await until(lambda: pane.shell.job.status is not None)
    assert (workspace / "got").read_text() == "once\n"
