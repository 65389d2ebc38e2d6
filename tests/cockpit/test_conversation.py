import json
import threading

from me.app.actions import ACTS
from me.store.home import Home
from tests.support.cockpit import seated
from tests.support.model import Raw, Refusal, call, run, text


async def test_a_prompt_of_several_lines_and_its_history_survive_a_restart(workspace, model):
    async with seated(workspace) as seat:
        await seat.press("space", "!", "ctrl+j", "b", "enter")
        await seat.see("Done.")
    assert model.requests[0].news.startswith("!\nb\n")
    async with seated(workspace, resume=True) as seat:
        await seat.see("Done.")
        await seat.press("x", "up")
        await seat.wait_for(lambda: seat.app.prompt.text == " !\nb")  # still words, and no command
        await seat.press("down")
        await seat.wait_for(lambda: seat.app.prompt.text == "x")


async def test_what_a_transcript_draws_folds_and_withdraws(workspace, model):
    (workspace / "f").write_text("the content\n")
    model.will(
        run("echo '[red]tag[/]'; false"),
        call("read_file", path="f"),
        Raw([text("Half a thought")], "end_turn", lambda events: events[:-2]),
        "# Title\n\n- **one** <name> [bold]x[/] \x1b[2J\n\n```py\nprint(1)\n```",
        Refusal(401, "invalid key"),
    )
    async with seated(workspace, (200, 45)) as seat:
        await seat.say("[/oops] \x1b]0;title\a")
        await seat.wait_for(lambda: "print(1)" in seat.text and seat.app.status.activity == "idle")
        for shown in ("• one <name> [bold]x[/] ␛[2J", "› [/oops] ␛]0;title␇", "  [red]tag[/]", "trying again"):
            assert shown in seat.text
        for hidden in ("```", "Half", "the content"):
            assert hidden not in seat.text
        await seat.pilot.click(offset=seat.place_of("read f  lines"))
        await seat.see("the content")
        await seat.say("x")
        await seat.see("invalid key. Check")


async def test_new_output_never_moves_a_reader_who_scrolled_back(workspace, model):
    release = threading.Event()
    long = Raw([text("\n\n".join(f"line {n}" for n in range(100))), run("true")])
    model.will(long, lambda _: release.wait(30) and "The end.")
    async with seated(workspace) as seat:
        await seat.say("x")
        await seat.see("✓ $ true")
        await seat.press("pageup")
        await seat.see("line 70")
        place = seat.place_of("line 70")
        release.set()
        await seat.wait_for(lambda: seat.app.status.activity == "idle")
        assert seat.place_of("line 70") == place
        await seat.press("pagedown", "pagedown")
        await seat.see("The end.")


async def test_keys_steer_pause_step_and_interrupt(workspace, model):
    model.will(run("echo one"), run("sleep 99"))
    async with seated(workspace) as seat:
        await seat.press("f2")
        await seat.say("Start.")
        await seat.see("Start. (queued)")
        await seat.press("f3")
        await seat.see("✓ $ echo one")
        assert len(model.requests) == 1
        await seat.say("Be brief.")
        await seat.press("f2")
        await seat.see("… $ sleep 99")
        await seat.press("escape")
        await seat.see("■ Interrupted.")
    assert "Be brief." in model.requests[1].news


async def test_help_palette_and_slash_commands_come_from_one_table(workspace, model):
    async with seated(workspace, (160, 45)) as seat:
        await seat.press(*"/he", "enter")
        await seat.see("keys and commands")
        assert {line.action for line in seat.app.screen._shown if line} >= {act.name for act in ACTS}
        await seat.press("escape", "ctrl+p", *"sidebar")
        await seat.wait_for(lambda: "/sidebar" in seat.text and "/interrupt" not in seat.text)
        await seat.press("enter")
        await seat.wait_for(lambda: seat.app.sidebar.has_focus)
        await seat.press("f6")
        await seat.say("/nope")
        await seat.see("There is no command /nope")
        await seat.say("/etc/hosts looks odd")
        await seat.see("Done.")


async def test_with_no_model_it_guides_to_a_local_server(workspace, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    model.pages = {
        "/props": {"default_generation_settings": {"n_ctx": 32768}},
        "/v1/models": {"data": [{"id": "tiny"}]},
    }
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.see("No model is set up yet")
        await seat.take_over("echo works-$((1 + 1))\r")
        await seat.see("works-2")
        await seat.press("ctrl+t")
        await seat.say("My task")
        await seat.see("Where does your model run?")
        await seat.press("up", "enter")
        seat.app.screen.query_one("Input").value = model.url
        await seat.press("enter")
        await seat.see("tiny  (32,768 tokens of context)")
        await seat.press("enter")
        await seat.see("The model is set")
        await seat.press("enter")
        await seat.see("Done.")
    assert model.requests[0].news.startswith("My task")


async def test_a_key_typed_in_is_hidden_and_kept_private(workspace, home):
    async with seated(workspace) as seat:
        await seat.say("/model")
        await seat.see("Where does your model run?")
        await seat.press("enter", *"my-key")
        assert "my-key" not in seat.text
        await seat.press("enter", "down", "enter")
        await seat.see("The model is set")
        await seat.see("sonnet")
    assert json.loads((home / ".me/settings.json").read_text())["api_key"] == "my-key"
    assert (home / ".me/settings.json").stat().st_mode & 0o777 == 0o600


async def test_a_second_cockpit_is_offered_a_new_agent(workspace, model):
    holder = Home().open(workspace)
    async with seated(workspace, loaded=False) as seat:
        await seat.see(f"in use by process {holder.owner()}")
        await seat.answer("n")
        await seat.see("project-2")
    holder.release()
