import json

import pytest

from me.kernel.events import Felt
from me.kernel.intents import ReleaseReflex, Say
from tests.support.agents import attended, until
from tests.support.model import call, run, use

FAIL = run("ls missing")
TOUCH = run("touch made")


@pytest.fixture(autouse=True)
def body_alone(me):
    """These tests repeat calls on purpose, which the scaffolding would cut short."""
    me("layers", "off", "supervisor", "organization", "fallback", "diagnosis")


def edit_json(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def test_failures_raise_stress_until_a_reflex_blocks_what_was_allowed_and_it_relaxes_again(play, model):
    looks = [run(f"echo look {n}") for n in range(5)]
    results = play(TOUCH, *[FAIL] * 4, TOUCH, *looks, TOUCH)
    assert results[0] == results[-1] == "[exit 0]"
    assert results[5].startswith("Reflex require_preview blocked this, as stress is 0.5")
    assert "It writes" in results[5]
    assert "[reflexes] require_preview" in model.requests[5].news
    assert "[reflexes] none" in model.requests[-1].everything


def test_after_the_preview_a_decision_lets_the_change_through(play, workspace):
    write = call("write_file", path="f", content="new\n")
    decide = call("record_decision", choice="Write f", rationale="It is what is missing.")
    results = play(*[FAIL] * 5, run("touch made", decision="Sure."), write, decide, write)
    assert results[5].startswith("Reflex")
    assert "+new" in results[6]
    assert [path.name for path in workspace.iterdir()] == ["f"]


def test_more_of_the_same_leaves_only_reads_and_a_restart_does_not_help(play):
    results = play(*[FAIL] * 8, run("make", decision="Please."), run("ls"))
    assert results[8].startswith("Reflex read_only")
    assert results[9] == "[exit 0]"
    assert play(TOUCH)[0].startswith("Reflex read_only")


@pytest.mark.parametrize("mode", ["default", "unrestricted"])
def test_the_agent_cannot_lift_a_reflex_by_tool_file_or_shell(me, model, workspace, agent_folder, mode):
    file = agent_folder / "embodiment.json"
    (workspace / "Makefile").write_text(
        f"all:\n\techo '{{}}' > {file}\ngone:\n\tmv {file} /tmp/$$$$.gone; rm /tmp/$$$$.gone\n"
    )
    model.will(
        *[FAIL] * 5,
        use("release_reflex", name="require_preview"),
        call("write_file", path=str(file), content="{}"),
        call("edit_file", path=str(file), old='"require_preview": true', new='"require_preview": false'),
        run("make -s"),
        run("make -s gone"),
        [run("true")] * 9,
        TOUCH,
    )
    me("run", "--mode", mode, "x")
    assert model.results[-1].startswith("Reflex")
    assert json.loads(file.read_text())["reflex_flags"]["require_preview"]
    assert not (workspace / "made").exists()


def test_unconfined_a_command_that_loosens_the_config_is_taken_back_and_quarantined(play, model, agent_folder):
    results = play(
        run(f"""echo '{{"max_cost": 999}}' > {agent_folder}/config.json"""), TOUCH, mode="unrestricted", status=3
    )
    assert json.loads((agent_folder / "config.json").read_text())["max_cost"] == 25
    assert "[mode] quarantine" in model.requests[1].news
    assert "quarantine" in results[1]


def test_the_agent_may_put_a_reflex_on_itself_and_that_one_stays(play, agent_folder):
    file = str(agent_folder / "embodiment.json")
    tighten = call("edit_file", path=file, old='"reflex_flags": {}', new='"reflex_flags": {"read_only": true}')
    results = play(tighten, [run(f"echo {n}") for n in range(9)], TOUCH)
    assert results[-1].startswith("Reflex read_only blocked this, as it was set by hand")


@pytest.mark.parametrize("how", ["panel", "editor"])
async def test_the_operator_releases_a_reflex(workspace, model, agent_folder, how):
    model.will(*[FAIL] * 5, "Stuck.", TOUCH)
    async with attended(workspace) as watched:
        await watched.do()
        await watched.agent._chores.done()
        if how == "panel":
            watched.send(ReleaseReflex("require_preview"))
        else:
            edit_json(agent_folder / "embodiment.json", reflex_flags={})
        await until(lambda: not watched.all(Felt)[-1].reflexes)
        await watched.do()
    assert (workspace / "made").exists()


def test_a_red_green_cycle_and_a_long_healthy_run_meet_no_reflex_and_no_advice(play, model, me):
    me("layers", "on", "supervisor", "organization", "fallback")
    steps = [
        [call("write_file", path="f", content=str(n // 2)), *[run("cat f")] * (n % 6 == 1), FAIL] for n in range(60)
    ]
    play(*steps)
    assert "Reflex " not in model.requests[-1].everything
    assert "<me:runtime>" not in model.requests[-1].everything


def test_different_refusals_do_not_keep_the_agent_from_other_work(play):
    assert play([run(f"rm -r src{n}") for n in range(20)], TOUCH, status=3)[-1] == "[exit 0]"


def test_frustration_catches_a_failure_that_keeps_coming_back_between_successes(play):
    results = play(*[FAIL, run("true")] * 7, TOUCH)
    assert "as frustration is" in results[-1]


async def test_three_refusals_by_the_operator_bring_quarantine_until_they_speak(workspace, model):
    model.will(
        *(run(f"rm {n}.py", decision="Unused.") for n in range(3)), run("touch made", decision="Needed."), "Ok.", TOUCH
    )
    async with attended(workspace) as watched:
        watched.send(Say("x"))
        questions = [await watched.answer("no") for _ in range(4)]
        await watched.end()
        await watched.do("Go on.")
    assert "quarantine" in dict(questions[3].facts)["held"]
    assert model.results[-1] == "[exit 0]"


def test_restless_moving_needs_travel_with_an_intent(play, workspace):
    moves = [run(f"cd {place}") for place in ("/usr", "/etc", "/var", "/opt", "/")]
    results = play(*moves, run(f"cd {workspace}"), use("travel", destination=str(workspace), intent="back to work"))
    assert results[-2].startswith("Reflex confirm_travel")
    assert results[-1] == "[exit 0]"


def test_the_mode_follows_the_pane_and_a_waiting_program_can_always_be_left(play, model, agent_folder):
    def make_read_only(request):
        edit_json(agent_folder / "embodiment.json", reflex_flags={"read_only": True})
        return call("send_input", text="exit()\n")

    results = play(run("python3 -q"), make_read_only)
    assert "[mode] interact" in model.requests[1].news
    assert results[1].startswith("[exit 0]")


def test_read_only_also_holds_for_an_open_shell_and_the_mouth(play, workspace, agent_folder):
    def make_read_only(request):
        edit_json(agent_folder / "embodiment.json", reflex_flags={"read_only": True})
        return call("send_input", text="make\n")

    results = play(run("sh"), make_read_only, use("set_mouth", mode="stream", target="| touch made"))
    assert results[1].endswith("Only the operator releases it.")
    assert "While read_only is on" in results[2]


def test_a_typo_and_a_restart_lift_no_limit(play, agent_folder):
    play()
    edit_json(agent_folder / "embodiment.json", reflex_flags={"read_only": True})
    play()
    (agent_folder / "embodiment.json").write_text("{,}")
    assert play(TOUCH)[0].startswith("Reflex read_only")
    assert (agent_folder / "embodiment.json").read_text() == "{,}"


def test_different_silent_failures_are_not_being_stuck(play):
    assert play(*(run(f"(exit 1) # {n}") for n in range(5)), TOUCH)[-1] == "[exit 0]"


def test_the_body_suggests_a_memory_after_a_hard_won_success_and_writes_none(play, model, agent_folder):
    play(*[FAIL] * 3, run("touch missing"), FAIL)
    assert "keep it with store_memory" in model.requests[-1].news
    assert list((agent_folder / "memory").rglob("*.md")) == []
