import json
import os
import re
import wave

import pytest

from me.kernel.events import Sensed
from me.kernel.intents import AddSensor
from tests.support.agents import attended, needs, until
from tests.support.model import call, run, use

STEP = run("true")


def then(change):
    """A reply before which something changes on disk."""
    return lambda request: (change(), STEP)[1]


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_an_error_in_a_watched_log_reaches_the_next_request_unasked(play, model, workspace, agent_folder):
    log = workspace / "app.log"
    log.write_text("started\n")
    play(
        use("add_sensor", source="app.log"), STEP, then(lambda: append(log, "ERROR disk full\n" + "fine\n" * 999)), STEP
    )
    assert f"[sensor app.log]\n{log}, changed 0 s ago\nstarted" in re.sub(
        r"\d+ s ago", "0 s ago", model.requests[1].news
    )
    assert "sensor" not in model.requests[2].news + model.requests[4].news
    assert "TRIGGERED\n! ERROR disk full\n" in model.requests[3].news
    assert (agent_folder / "steps/0002/sensors/app.log.txt").read_text() == "started"
    assert (agent_folder / "current/sensors/app.log.txt").read_text().endswith("fine")
    saliences = [
        json.loads((agent_folder / f"steps/000{n}/state.json").read_text())["sensors"][0]["salience"] for n in (3, 4, 5)
    ]
    assert saliences[1] == 1.0 > saliences[2] > 0.5


def test_the_default_sensors_follow_the_directory(play, model, workspace):
    (workspace / "README.md").write_text("# Top\n")
    (workspace / "README.rst").write_text("Also\n")
    (workspace / "web").mkdir()
    (workspace / "web/package.json").write_text('{"name": "web"}')
    play(run("cd web"), use("remove_sensor", name="cwd"))
    assert "# Top" in model.requests[0].news
    assert f"[sensor cwd]\n{workspace}, changed" in model.requests[0].news
    assert '"agent_id"' in model.requests[0].news
    assert '{"name": "web"}' in model.requests[1].news
    assert "always on" in model.results[1]


def test_rotated_huge_binary_missing_and_special_files(play, model, workspace):
    logs = workspace / "logs"
    logs.mkdir()
    with (logs / "huge").open("wb") as huge:
        huge.seek(5 << 30)
        huge.write(b"x" * 2000 + b"\nthe very end\n")
    (logs / "binary").write_bytes(b"\1\0\2")
    (logs / "live").write_text("old\n" * 50)
    os.mkfifo(logs / "pipe")

    def rotate():
        (logs / "live").rename(logs / "live.1")
        (logs / "live").write_text("FATAL at once\n")
        (logs / "missing").write_text("here now")

    names = ("huge", "binary", "live", "pipe", "missing")
    play(
        [use("add_sensor", source=f"{{workspace}}/logs/{name}") for name in names]
        + [use("add_sensor", source="/dev/zero")],
        then(rotate),
    )
    for told in (
        "the very end",
        "(binary, 3 bytes)",
        "logs/pipe\n(not a regular file)",
        "(no such file)",
        "/dev/zero\n(not a",
    ):
        assert told in model.requests[1].news
    assert "TRIGGERED\nFATAL at once" in model.requests[2].news
    assert "here now" in model.requests[2].news


def test_globs_and_manual_refresh(play, model, workspace):
    (workspace / "a.log").write_text("first")
    adding = [
        use("add_sensor", source="*.log", name="all"),
        use("add_sensor", source="a.log", name="one", refresh="manual"),
    ]
    results = play(
        adding,
        then(lambda: [(workspace / name).write_text("second") for name in ("a.log", "b.log")]),
        use("read_sensor", name="one"),
        use("add_sensor", source="**/*"),
    )
    assert "b.log: second" in model.requests[2].news
    assert "[sensor one]" not in model.requests[2].news
    assert results[2] == "second"
    assert "without **" in results[3]


def test_salience_orders_the_readings_within_the_budget(play, model, workspace, agent_folder):
    def add_fifty():
        for n in range(50):
            (workspace / f"{n}.log").write_text(f"{'ERROR' if n == 3 else 'calm'} {'.' * 150}")
        sensors = {f"s{n}": {"source": f"{n}.log", "salience": n / 50} for n in range(50)}
        (agent_folder / "sensors.json").write_text(json.dumps({"sensors": sensors}))

    play(then(add_fifty), STEP)
    news = model.requests[1].news
    assert news.index("[sensor s3]") < news.index("[sensor s49]") < news.index("[sensor s48]")
    assert len(news) < 2_600
    assert "did not fit" in news
    assert "[sensor s38]" in model.requests[2].news


def test_a_sensor_obeys_the_agents_capabilities_and_is_masked(play, model, workspace, home):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    (home / ".ssh").mkdir()
    (home / ".ssh/id_rsa").write_text("private words")
    (workspace / "link").symlink_to(home / ".ssh/id_rsa")
    (workspace / "log").write_text(f"login {token} ok")
    play([use("add_sensor", source=it, tail_chars=30) for it in ("~/.ssh/*", "link", "/proc/self/environ", "log")])
    news = model.requests[1].news
    assert news.count("may not read") == 3
    assert "private words" not in news
    assert token[-12:] not in news


async def test_an_idle_agent_senses_a_change_also_in_a_folder_that_did_not_exist(workspace, model):
    async with attended(workspace) as watched:
        watched.send(AddSensor("logs/app.log"))
        await until(lambda: watched.all(Sensed) and len(watched.all(Sensed)[-1].readings) == 3)
        (workspace / "logs").mkdir()

        def flares():
            append(workspace / "logs/app.log", "ERROR\n")
            return watched.all(Sensed)[-1].readings[0].triggered

        await until(flares)
    assert model.requests == []


@pytest.mark.parametrize(("mode", "printed"), [("file", ""), ("tee", "Said.\n")])
def test_the_mouth_writes_a_file(me, model, workspace, mode, printed):
    model.will(use("set_mouth", mode=mode, target="out/said.txt"), "Said.")
    assert me("run", "x").stdout == printed
    assert (workspace / "out/said.txt").read_text() == "Said.\n"


def test_the_mouth_speaks_through_espeak(play, workspace):
    needs("espeak-ng")
    play(use("set_mouth", mode="stream", target="| espeak-ng --stdin -w speech.wav"), "Hello there; $(touch injected)")
    with wave.open(str(workspace / "speech.wav")) as speech:
        assert speech.getnframes() > speech.getframerate() / 2
    assert not (workspace / "injected").exists()


def test_the_mouth_streams_to_a_fifo_and_falls_back_when_nobody_reads(me, model, workspace):
    os.mkfifo(workspace / "pipe")
    reader = os.open(workspace / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    model.will(use("set_mouth", mode="stream", target="pipe"), "One.", "Two.")
    me("run", "x")
    assert os.read(reader, 99) == b"One.\n"
    os.close(reader)
    outcome = me("run", "x")
    assert outcome.stdout == "Two.\n"
    assert "nothing is reading" in outcome.stderr


def test_one_agent_hears_another_on_a_channel(play, model):
    play(use("set_mouth", mode="channel", target="ops"), "The parcel has left.")
    play(use("add_sensor", source="{channels}/ops.log"), flags=["--agent", "listener"])
    assert "The parcel has left." in model.requests[1].news


def test_the_mouth_obeys_capabilities_and_its_lock(play, workspace, home, agent_folder):
    results = play(
        use("set_mouth", mode="file", target="~/.bashrc"),
        use("set_mouth", mode="stream", target="| rm -r src"),
        use("speak_to", target=str(agent_folder / "config.json"), message="{}"),
        use("speak_to", target="aside.txt", message="psst"),
        use("set_mouth", mode="tee", target="log.txt", locked=True),
        use("set_mouth", mode="response"),
        use("speak_to", target="aside.txt", message="again"),
        call("write_file", path=str(agent_folder / "mouth.json"), content="{}"),
        use("get_mouth"),
    )
    assert all("beyond what runs unasked" in result for result in results[:2])
    assert "belongs to me-tui" in results[2]
    assert (workspace / "aside.txt").read_text() == "psst\n"
    assert all("locked" in result for result in results[5:7])
    assert "only the operator" in results[7]
    assert results[8] == "tee to log.txt (locked)"


@pytest.mark.parametrize("how", ["rewritten", "rotated"])
def test_an_error_is_not_missed_when_the_log_is_replaced(play, model, workspace, how):
    log = workspace / "log"
    log.write_text("old\n" * 50)

    def replace():
        if how == "rotated":
            append(log, "ERROR early\n")
            log.rename(workspace / "log.1")
        log.write_text("ERROR early\n" * (how == "rewritten") + "new\n" * 500)

    play(use("add_sensor", source="log"), then(replace))
    assert "! ERROR early" in model.requests[2].news


def test_what_the_mouth_writes_can_be_undone(play, me, workspace):
    (workspace / "said").write_text("before")
    play(use("set_mouth", mode="stream", target="| cat > said"), "After.")
    assert (workspace / "said").read_text() == "After.\n"
    me("undo", "--yes")
    assert (workspace / "said").read_text() == "before"
