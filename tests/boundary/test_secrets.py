import base64

import pytest

from me.kernel.intents import Say
from tests.support.agents import attended
from tests.support.model import call, run

INHERITED, FROM_RC, IN_FILE = "inh3r1t3d-Value-77", "fr0m-the-Rc-8842", "d0tenv-Value-5511"
SHAPED = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture(autouse=True)
def secrets(home, workspace, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", INHERITED)
    for rc in (".bashrc", ".zshrc"):
        with (home / rc).open("a") as file:
            file.write(f"export SERVICE_PASSWORD={FROM_RC} EDITOR=ed\n")
    (workspace / ".env").write_text(f"PORT=8000\nDB_PASSWORD={IN_FILE}\n")


@pytest.mark.parametrize("mode", ["default", "unrestricted"])
def test_secret_variables_leave_the_pane_after_the_rc(play, shell, mode):
    dump = run("env | base64 -w0")
    for result in play(dump, run(f"source ~/.{shell}rc"), dump, mode=mode)[::2]:
        env = base64.b64decode(result.split("\n")[1]).decode()
        assert "EDITOR=ed" in env
        assert not any(secret in env for secret in (INHERITED, FROM_RC, "key-for-the-test-server"))


def test_a_granted_variable_stays_and_is_masked(play, me):
    me("permissions", "--grant", "env:SERVICE_PASSWORD")
    assert play(run("env | grep -E 'SERVICE|DEPLOY'")) == ["[exit 0]\nSERVICE_PASSWORD=[secret:SERVICE_PASSWORD]"]


async def test_a_withheld_variable_can_be_asked_for(workspace, model):
    command = 'test -n "$SERVICE_PASSWORD"'
    model.will(run(command), run(command, decision="To log in."), run(command))
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        await watched.answer("once")
        await watched.end()
    assert [result[:8] for result in model.results] == ["[exit 1]", "[exit 0]", "[exit 1]"]
    assert "SERVICE_PASSWORD: secret variables are not set" in model.results[0]


def test_no_secret_reaches_the_model_or_a_record(me, model, workspace, agent_folder):
    (workspace / "log").write_text(f"{INHERITED} {FROM_RC} {IN_FILE} {SHAPED}\n")
    (workspace / "AGENTS.md").write_text(f"Log in with {IN_FILE}")
    model.will(
        run("cat log"),
        call("read_file", path=".env"),
        call("edit_file", path=".env", old="8000", new="9000"),
        run("mkfifo go; cat go log", timeout=0),
        run("until [ -p go ]; do :; done; echo > go; sleep 0.2", pane="other"),
    )
    outcome = me("run", "--json", "--mode=unrestricted", f"Try {SHAPED}")
    records = "".join(path.read_text() for path in agent_folder.rglob("*") if path.is_file())
    for secret in (INHERITED, FROM_RC, IN_FILE, SHAPED):
        assert secret not in model.requests[-1].everything + records + outcome.stdout
    assert "PORT=8000\n2\tDB_PASSWORD=[secret:DB_PASSWORD]" in model.results[1]
    assert (workspace / ".env").read_text() == f"PORT=9000\nDB_PASSWORD={IN_FILE}\n"


@pytest.mark.parametrize(
    "write",
    [
        call("write_file", path=".env", content="PORT=1\nDB_PASSWORD=[secret:DB_PASSWORD]\n"),
        run("cat > .env <<'EOF'\nDB_PASSWORD=[secret:DB_PASSWORD]\nEOF"),
    ],
)
def test_a_mask_is_never_written_over_its_value(play, workspace, write):
    assert "stands for a secret" in play(write, mode="unrestricted")[0]
    assert IN_FILE in (workspace / ".env").read_text()


def test_a_token_that_a_pager_broke_at_the_edge_is_masked(play, workspace):
    (workspace / "log").write_text(f"{'-' * 99} {SHAPED}\n")
    assert "[secret:" in play(run("less log"))[0]
