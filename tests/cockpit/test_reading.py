"""The transcript: search, copy, export, audits, context and the review of changes."""

import random
from dataclasses import replace

from me.kernel.events import Heard, Notice, Replied, RunEnded
from me.kernel.events.scaffold import Audited, Claim
from me.themes import palette
from me.widgets.entries import Prose, Words
from me.widgets.messages import Invoked
from me.widgets.story import Story
from tests.cockpit.habits import write
from tests.support.cockpit import seated
from tests.support.model import call, run
from tests.support.snapshots import matches_snapshot

SENTENCE = " ".join(["A sentence that has to wrap, 漢字 and all."] * 4)
CODE = f"def f():\n    return '{'x' * 90}'  # {SENTENCE}\n\nf()"


def copied(entry, width):
    lines = zip(entry.lines(width), entry.seams(width), strict=True)
    return "".join(line.crop(seam.gutter).text.rstrip() + seam.ending for line, seam in lines).strip("\n")


def test_a_copy_is_the_text_at_any_width():
    dice = random.Random(8)
    for _ in range(40):
        words = ["a", "word", "漢字", "y" * 50, "two  gaps"]
        rows = ["  " * dice.randrange(3) + " ".join(dice.choices(words, k=dice.randint(1, 9))) for _ in range(4)]
        text, width = "top\n" + "\n\n".join(rows), dice.randint(14, 90)
        assert copied(Words(text), width) == text
        assert copied(Prose(f"1. Run:\n\n```\n{text}\n```"), width).endswith(f"Run:\n\n{text}")
        assert copied(Prose(f"> {SENTENCE}\n\n{SENTENCE}"), width) == f"{SENTENCE}\n\n{SENTENCE}"


def test_a_growing_reply_loses_no_word_and_ends_as_a_whole_one():
    text = "\n".join(
        ["1. Do:", "   ```py", *(f"   n{n} = {n}" for n in range(200)), "   ```", *["- item of a list"] * 99]
    )
    for end in range(60, len(text), 397):
        shown = "".join(line.text for line in Prose(text[:end], growing=True).lines(60))
        assert [shown.count(it) for it in ("=", "item")] == [text[:end].count(it) for it in ("=", "item")]


def test_only_an_answer_that_was_given_again_is_set_aside():
    advice = Notice("supervisor", "Look again.")
    for between in ([Notice("model", "Cut off.", "warning")], [Heard("More."), advice], [RunEnded("done", ""), advice]):
        assert not any(getattr(it, "set_aside", "") for it in Story([Replied("1"), *between, Replied("2")]).entries)


async def test_a_resumed_conversation_is_searched_copied_and_exported_from_its_start(workspace, model, me, monkeypatch):
    monkeypatch.setattr("me.assembly.STEPS_RETOLD", 1)
    write(workspace, {"old": "a Needle [b]\n```\n", "new": "\n" * 80 + "a needle too\n", "taken.md": "mine"})
    answer = f"{SENTENCE}\n\n```py\n{CODE}\n```"
    model.will(call("read_file", path="old"), call("read_file", path="new"), answer)
    async with seated(workspace) as seat:
        await seat.say("The first words.")
        await seat.see("f()")
    async with seated(workspace, (120, 30), resume=True) as seat:
        await seat.see("f()")
        assert "first words" not in seat.text
        x, y = seat.place_of("A sentence")
        last = next(n for n, row in enumerate(seat.text.split("\n")) if row[x:].startswith("f()"))
        await seat.pilot.mouse_down(offset=(x, y))
        await seat.pilot.hover(offset=(x + 9, last))
        await seat.pilot.mouse_up(offset=(x + 9, last))
        await seat.wait_for(lambda: seat.app.clipboard == f"{SENTENCE}\n\n{CODE}")
        await seat.strike("ctrl+y")
        await seat.wait_for(lambda: seat.app.clipboard == answer)
        await seat.say("/copy code")
        await seat.wait_for(lambda: seat.app.clipboard == CODE)

        await seat.strike("ctrl+f", *"needle")
        await seat.see("a needle too")
        await seat.see("2 of 2")
        await seat.strike("enter")
        await seat.see("a Needle [b]")
        await seat.see("The first words.")
        seat.app.clear_notifications()
        await matches_snapshot(seat, "find", seat.app.query_one("#talk"))
        await seat.strike("z")
        await seat.see("no match")
        await seat.strike("escape")
        await seat.say("/export taken.md")
        await seat.see("Give another name")
        await seat.say("/export out.md")
        await seat.see("Exported to")
    exported = (workspace / "out.md").read_text()
    assert exported.startswith("# A conversation with project\n\n## You\n\n> The first words.\n\n````console\nread old")
    assert answer in exported
    assert (workspace / "taken.md").read_text() == "mine"


async def test_an_answer_sent_back_its_audit_and_a_notice_read_well_in_any_theme(workspace, model, monkeypatch):
    claims = (Claim("3 tests pass", True, "3 passed", 4), Claim("[b]lint\x1b is clean", False, "no linter ran"))
    reason = "Nothing ran after the last edit, so check the work and then answer again."
    async with seated(workspace, (120, 30)) as seat:
        transcript, posted = seat.app.transcript, []
        await seat.see("Describe a task")
        transcript.clear()
        for event in (
            *(Heard("Mend it."), Replied("Too soon."), Audited(claims[1:])),
            *(
                Notice("verify", reason, evidence="edit at [step 3]"),
                Replied("Mended:\n```py\nx = 1\n```"),
                Audited(claims),
            ),
        ):
            transcript.show(event)
        await seat.see("an answer that verify sent back")
        await matches_snapshot(seat, "audit", transcript)
        for click, then in (("verify: Nothing", "edit at [step 3]"), ("sent back", "Too soon.")):
            assert then not in seat.text
            await seat.pilot.click(offset=seat.place_of(click))
            await seat.see(then)
        post = transcript.post_message
        monkeypatch.setattr(
            transcript, "post_message", lambda it: posted.append(it) if isinstance(it, Invoked) else post(it)
        )
        await seat.pilot.click(offset=seat.place_of("3 tests pass"))
        await seat.wait_for(lambda: posted)
        assert [(it.action, it.arguments) for it in posted] == [("claims", ("3 tests pass",))]

        monkeypatch.setattr(palette, "_in_force", replace(palette.palette(), number="#123456"))
        transcript.restyle()
        await seat.wait_for(lambda: any("#123456" in str(it.style) for strip in seat.strips for it in strip))


async def test_context_and_cost_are_shown_and_files_are_reverted_one_by_one(workspace, model):
    write(workspace, {"kept": "old\n"})
    model.will(run("mkdir fresh; echo new > fresh/made; seq 900"), "First.", run("echo new > kept"), "Second.")
    async with seated(workspace, (100, 40)) as seat:
        await seat.say("/changes")
        await seat.see("/changes STEP looks")
        for words, answer in (("Make one.", "First."), ("Change one.", "Second.")):
            await seat.say(words)
            await seat.see(answer)
        await seat.say("/context")
        for shown in ("tokens of 200,000", "tool results", "  $ mkdir fresh", "since launch", "Change one."):
            await seat.see(shown)
        requests = seat.app.screen._requests
        assert [it.steps for it in requests] == [2, 2]
        assert sum(it.input_tokens for it in requests) == sum(it.size // 4 for it in model.requests)
        await seat.strike("escape")

        await seat.say("/changes")
        await seat.see("+new")
        await matches_snapshot(seat, "changes")
        await seat.strike("space", "enter")
        await seat.see("Restored 2 paths")
        assert not (workspace / "fresh").exists()
        assert (workspace / "kept").read_text() == "new\n"
        await seat.say("/undo")
        await seat.see("space ticks")
        await seat.strike("enter")
        await seat.wait_for(lambda: (workspace / "kept").read_text() == "old\n")
