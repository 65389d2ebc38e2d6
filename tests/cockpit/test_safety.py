from textual import events

from tests.support.cockpit import seated
from tests.support.model import run

DELETE = run("rm notes.py", decision="It is a [stale] copy.")


async def test_an_approval_shows_all_that_matters_and_takes_a_reason(workspace, model):
    (workspace / "notes.py").write_text("x")
    model.will(DELETE, DELETE)
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.see("bubblewrap")
        await seat.say("x")
        await seat.see("type its key")
        for shown in ("rm notes.py", "deletes: notes.py", "rule: delete.source", "the agent: It is a [stale] copy."):
            assert shown in seat.text
        await seat.answer("n not yet")
        await seat.wait_for(lambda: len(model.requests) == 2 and "refused" in seat.text)
        await seat.answer("+")
        await seat.see("Done.")
        await seat.say("/grant")
        await seat.see("delete.source: always allowed")
    assert "not yet" in model.results[0]
    assert not (workspace / "notes.py").exists()


async def test_early_keys_and_steering_never_answer_an_approval(workspace, model):
    model.will(DELETE)
    async with seated(workspace) as seat:
        early = events.Key("y", "y")
        await seat.say("x")
        await seat.see("type its key")
        seat.app.post_message(early)
        await seat.press("enter", *"you, why?", "enter", *"yes but first", "enter")
        await seat.see("yes but first (queued)")
        assert len(model.requests) == 1
        await seat.pilot.click(offset=seat.place_of("allow once"))
        await seat.see("Done.")


async def test_away_and_back_to_what_was_held(workspace, model):
    (workspace / "notes.py").write_text("x")
    model.will(DELETE, "It is held.", DELETE, "Deleted.")
    async with seated(workspace) as seat:
        await seat.press("f9")
        await seat.say("x")
        await seat.see("It is held.")
        await seat.see("away · 1 held")
        await seat.press("f9")
        await seat.say("/held")
        await seat.answer("y")
        await seat.see("Deleted.")
    assert "allowed once" in model.requests[2].news
    assert not (workspace / "notes.py").exists()


async def test_diff_undo_by_file_and_redo(workspace, model):
    model.will(run("echo first | tee a > b"))
    async with seated(workspace) as seat:
        await seat.say("x")
        await seat.see("Done.")
        assert "step 1" in seat.text
        await seat.press("f7")
        await seat.see("+first")
        await seat.press("escape", "f8")
        await seat.see("Go back to before step 1")
        assert "│ › x " in seat.text.split("─ undo ─")[1].split("Go back")[0]
        await seat.press("space", "enter")
        await seat.see("Restored 1 path. Left as they are: a.")
        assert [path.name for path in workspace.iterdir()] == ["a"]
        await seat.say("/redo")
        await seat.see("Take back the undo")
        await seat.press("enter")
        await seat.wait_for((workspace / "b").exists)
