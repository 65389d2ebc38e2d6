import base64
import json
import random

import pytest

from me.boundary.secrets import Masker
from me.history.screens import HELD, TYPED_IN, Camera, _read
from me.kernel.intents import HandBack, OpenPane, TakeOver
from me.limbs.screen.engines import open_screen
from tests.support.agents import attended, until
from tests.support.model import Refusal, call, run

SECRET = "q7Zk2LmX9vB4nR8tW1yC5dF3"
NASTY = "[bold red]x[/] \x1b]0;title\x07\x1b[2J"


def data(me, *arguments):
    outcome = me("steps", *map(str, arguments), "--json")
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)


def test_each_step_gives_the_very_request_across_compaction_surgery_and_new(me, model, agent_folder):
    same = run("echo $((6 * 7))")
    model.will(run("echo one"), Refusal(400, "prompt is too long"), run("echo two"), *[same] * 6, "Out.")
    me("run", "First.")
    model.will(Refusal(401, "no"), [run("echo a"), run("echo b")], "Done.", run("echo new"), "Over.")
    me("run", "--continue", "Refused.")
    me("run", "--continue", "Again.")
    me("run", "A new one.")
    assert len(list((agent_folder / "conversations").glob("*.jsonl"))) == 4
    received = [request.body for request in model.requests]
    del received[1]  # too long; its step was sent again
    listed = data(me)
    assert [data(me, it["step"], "--sent") for it in listed] == received
    assert [it["request"] for it in listed if it["request"]] == ["First.", "Refused.", "Again.", "A new one."]
    assert max(path.stat().st_size for path in agent_folder.glob("steps/*/moment.json")) < 600

    for path in list(agent_folder.glob("steps/**/*.json")):
        if path.name != "state.json":
            path.unlink()  # as the first release left them
    for step in (1, 2, len(listed)):
        rebuilt = data(me, step, "--sent")
        assert rebuilt == {key: received[step - 1][key] for key in ("model", "system", "tools", "messages")}
    old = me("steps", "2").output
    assert all(it in old for it in ("$ echo two", "No screen was recorded", "confidence"))
    refused = next(it["step"] for it in listed if it["request"] == "Refused.")
    assert "new in this step\nRefused." in me("steps", str(refused), "--sent").output
    assert me("fork", "1", "--name", "old").exit_code == 0
    assert (agent_folder.with_name("old") / "conversations/0001.jsonl").read_text().count('"assistant"') == 1


def test_screens_keep_colours_and_no_secret_and_steps_compare_and_replay(me, play, workspace, agent_folder):
    (workspace / ".env").write_text(f"API_TOKEN={SECRET}\n")
    (workspace / "show").write_text(f"\x1b[31mred\x1b[0m\n{'.' * 110}{SECRET[:4]}\x1b[1m{SECRET[4:]}\x1b[0m\n")
    write = call("write_file", path="a.txt", content=f"one\n{NASTY}\n")
    play(run("cat show"), call("read_file", path="show"), write, run("echo two >> a.txt; echo later"), NASTY)
    (screen,) = data(me, 1)["screens"]
    assert ["red", [1, None, 0]] in [run for row in screen["rows"] for run in row]
    assert "[secret:API_TOKEN]" in "".join(screen["lines"])
    assert "later" not in "".join(data(me, 3)["screens"][0]["lines"])
    assert not any(SECRET[4:10] in path.read_text() for path in agent_folder.glob("steps/*/screens/*"))
    assert (agent_folder / "steps/0003/screens/main.json").samefile(agent_folder / "steps/0001/screens/main.json")

    assert [(it["path"], it["added"]) for it in data(me, 4, 2)["files"]] == [("a.txt", 3)]
    compared = me("steps", "2", "4").output
    assert all(it in compared for it in ("2 → 4", "+later", "+two", "added a.txt", "→ "))
    since = me("steps", "2", "4", "--sent").output
    assert "message 4 of 7" in since
    assert "message 3 of 7" not in since

    (workspace / "a.txt").unlink()
    replayed = me("replay", "1", "4", "--speed", "50", "--screens", color=True).output
    assert "\x1b[38;5;1mred" in replayed
    assert (replayed.count("pane main"), "step 5" in replayed, (workspace / "a.txt").exists()) == (2, False, False)
    for arguments in (["steps"], ["steps", "5"], ["steps", "3"], ["steps", "4", "--sent"], ["replay"]):
        shown = me(*arguments, color=True).output
        assert "[bold red]x[/]" in shown
        assert "\x1b]" not in shown
        assert "\x1b[2J" not in shown
    assert "has no step 9. Its last is 5." in me("steps", "9").output


async def test_nothing_that_the_operator_types_is_on_a_recorded_screen(workspace, model, agent_folder):
    async def type_in(name, keys, shown):
        pane = watched.agent.panes.get(name)
        await until(lambda: "$" in pane.display.text())
        pane.type_as_operator(keys)
        await until(lambda: shown in pane.display.text() and pane.display.text().endswith("$"))

    async with attended(workspace) as watched:
        watched.send(OpenPane())
        await type_in("yours1", b"echo own$((1 + 1))\r", "own2")
        watched.send(TakeOver("main"))
        await type_in("main", b"echo mine$((1 + 1))\r", "mine2")
        await watched.do()
        await until((agent_folder / "steps/0001/moment.json").exists)
        watched.send(HandBack("main"))
        model.will(call("read_output"), run("echo agents"))
        await watched.do()
    screens = [path.read_text() for path in sorted(agent_folder.glob("steps/*/screens/*"))]
    assert [json.loads(it)["note"] for it in screens] == [HELD, TYPED_IN, TYPED_IN, TYPED_IN]
    assert not any("mine" in it or "own2" in it for it in screens)
    assert [row[0][0] for row in json.loads(screens[2])["rows"]] == ["$ echo agents", "agents"]


@pytest.mark.parametrize("engine", ["auto", "pyte"])
def test_a_secret_is_masked_wherever_it_wraps_or_scrolls_off(engine):
    chance = random.Random(8)
    camera = Camera([], lambda text: text.replace(SECRET, "[secret]"), engine)
    for _ in range(60):
        screen = open_screen(chance.randint(10, 30), chance.randint(2, 6), engine)
        lines = ["." * chance.randrange(30) + chance.choice(["", f"\x1b[32m{SECRET}\x1b[0m"]) for _ in range(5)]
        screen.feed("\r\n".join([*lines, "\x1b[31mend"]).encode())
        picture = camera.develop(_read("main", screen))
        assert not any(sign.isdigit() for sign in "".join(picture.lines))
        assert picture.rows[-1] == [("end", (1, None, 0))]


def test_a_private_key_is_masked_when_its_first_line_has_scrolled_off():
    body = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(20)]
    kind = "RSA PRIVATE KEY"
    screen = open_screen(40, 8)
    screen.feed("\r\n".join(["$ cat key", f"-----BEGIN {kind}-----", *body, f"-----END {kind}-----", "$"]).encode())
    shown = "".join(Camera([], Masker().mask, "auto").develop(_read("main", screen)).lines)
    assert "[secret:" in shown
    assert body[-1][:12] not in shown
