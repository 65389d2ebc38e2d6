from me.kernel.intents import Say
from tests.support.agents import attended
from tests.support.model import call, run


async def test_default_mode_asks_before_each_command_and_write(workspace, model):
    model.will(run("touch a"), call("write_file", path="b", content="b"))
    async with attended(workspace, mode="default") as watched:
        watched.send(Say("x"))
        assert (await watched.answer("once")).subject == "touch a"
        await watched.answer("no", "not that")
        await watched.end()
    assert [path.name for path in workspace.iterdir()] == ["a"]
    assert "not that" in model.results[1]


def test_headless_what_needs_approval_is_held(play, workspace):
    play(run("touch a"), mode="default", status=3)
    assert not (workspace / "a").exists()
