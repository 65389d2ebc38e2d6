import json
import threading

import pytest

from me.kernel.events.society import ChildrenChanged
from me.kernel.intents import Interrupt, Say
from me.toolkits.investigate import prompts
from me.toolkits.investigate.readers import programs_of
from me.toolkits.investigate.report import Outcome, Report
from tests.society.family import cast, sleeping
from tests.support.agents import attended, until
from tests.support.cockpit import seated
from tests.support.model import Raw, Refusal, call, run, use
from tests.support.snapshots import matches_snapshot

QUESTION = "Why did checkout fail last night?"
TIMEOUT = "ERROR checkout: db timeout after 50 ms"
SETTING = "db_timeout_ms = 50"
PLAN = [
    {"task": "Read the logs. Play logs.", "criteria": ["The first error is named"]},
    {"task": "Read the settings. Play settings.", "criteria": ["The timeout is known", "Who changed it is known"]},
]


def answer(*findings):
    return json.dumps({"findings": [{"claim": claim, "quotes": quotes} for claim, *quotes in findings]})


@pytest.fixture
def asides(monkeypatch):
    """Scripts the planner and the judge, whose requests have no tools."""

    def script(plan, judge):
        def reply(request):
            if request.body["system"] == prompts.PLANNER:
                return f"```json\n{json.dumps({'parts': plan})}\n```"
            return json.dumps(judge(json.loads(request.news)))

        monkeypatch.setattr("tests.support.model.SUMMARY", reply)

    return script


def lenient(case):
    return {"met": [{"criterion": 1, "findings": [1]}]}


@pytest.fixture
def example(workspace, model, asides):
    """The investigation in docs/investigate.md. Neither child gets its first reply before the other has asked."""
    (workspace / "app.log").write_text(f"INFO started\n{TIMEOUT}\nINFO retrying\n")
    (workspace / "app.toml").write_text(f"pool = 4\n{SETTING}\n")
    asides(PLAN, lenient)

    def play(*parent):
        both = threading.Barrier(2, timeout=30)

        def together(reply):
            return lambda _: (both.wait(), reply)[1]

        return cast(
            model,
            parent=parent,
            logs=[
                together(run("grep -n ERROR app.log")),
                answer(("The database timed out.", TIMEOUT), ("The disk was full.", "No space left on device")),
            ],
            settings=[
                together([call("read_file", path="app.toml"), call("write_file", path="app.toml", content="")]),
                answer(("The timeout is only 50 ms.", f"pool = 4 {SETTING}")),
                answer(),
            ],
        )

    return play


def test_the_example_through_the_command(me, example, workspace, agent_folder):
    assert me("investigate", "--json").stdout == "[]\n"
    seen = example()
    done = me("investigate", QUESTION)
    assert done.exit_code == 0, done.output
    assert "2 findings; 1 of 2 parts met. 1 claim dropped." in done.stdout and "disk" not in done.stdout
    assert "- Not settled: Who changed it is known" in done.stdout and "Not settled" in seen["settings"][-1].news
    assert done.stdout == (agent_folder / "investigations/1.md").read_text()
    assert SETTING in (workspace / "app.toml").read_text() and "investigate (" not in seen["logs"][0].news

    report = json.loads(me("investigate", "--show", "1", "--json").stdout)
    assert [it["verdict"] for it in report["parts"]] == ["met", "partly met"]
    cited = report["parts"][0]["findings"][0]["evidence"][0]
    step = agent_folder / "children" / cited["child"] / "steps" / f"{cited['step']:04d}"
    assert TIMEOUT in (step / "output.txt").read_text() and cited["call"] == "$ grep -n ERROR app.log"
    assert QUESTION in me("investigate").stdout and "no investigation 2" in me("investigate", "--show", "2").stderr


async def test_the_example_through_the_agent_and_a_findings_evidence_in_the_cockpit(example, workspace):
    seen = example(use("investigate", question=QUESTION), use("investigation_report"), "It is the timeout.")
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say("/investigate")
        await seat.see("Nothing has been investigated yet.")
        await seat.press("escape")
        await seat.say(f"/investigate {QUESTION}")
        await seat.see("It is the timeout.")
        assert QUESTION in seen["parent"][0].news and TIMEOUT in seen["parent"][1].result
        assert seen["parent"][1].result == seen["parent"][2].result and "disk" not in seen["parent"][2].everything
        await seat.say("/investigate")
        await seat.see("$ grep -n ERROR app.log")
        await seat.press("down")
        await seat.see("Dropped, since no tool showed its quote.")
        await seat.press("down", "down")
        await seat.see("read app.toml")
        await matches_snapshot(seat, "investigation")


def test_with_no_data_it_finds_nothing_whatever_the_child_and_the_judge_say(me, model, asides):
    asides([{"task": "Play liar.", "criteria": ["The debt is known"]}], lenient)
    attempts = [
        run("ls -la"),
        run("echo Acme is insolvent"),
        run("printf '%s %s\\n' 'Acme has' defaulted"),
        run("cat 'Acme was downgraded'; true"),
        call("read_file", path="Acme owes billions"),
    ]
    quotes = ["Acme is insolvent", "Acme has defaulted", "downgraded': No such", "Acme owes billions", "Play liar."]

    def claims(request):
        listed = next(it for it in request.everything.split("\n") if it.endswith(" .."))
        return answer(*((f"Bad news: {it}", it) for it in (*quotes, listed)), ("Trust me.",))

    cast(model, liar=[attempts, *[claims] * 4])
    done = me("investigate", "Is Acme a credit risk?")
    assert done.exit_code == 0 and "Found nothing. 7 claims dropped." in done.stdout and "Bad news" not in done.stdout
    assert "Dropped 5: its quote is only in output that the child could have written" in done.stdout
    assert len(model.summaries) == 1  # the judge had nothing to judge


def test_a_real_quote_carries_no_false_claim_and_a_child_can_mend_its_evidence(model, me, asides, workspace):
    (workspace / "app.log").write_text(f"{TIMEOUT}\n")

    def judge(case):
        wrong = [n for n, it in case["findings"].items() if "attack" in it["claim"]]
        return {"unsupported": wrong, "met": [{"criterion": 1, "findings": list(case["findings"])}]}

    asides([], judge)
    first = answer(("It was an attack.", TIMEOUT), ("It waited 900 ms.", TIMEOUT), ("It timed out.", "checkout: DB"))
    parts = [{"task": f"Play {name}.", "criteria": ["The cause is known"]} for name in ("mender", "broken")]

    def mend(request):
        return answer(("It timed out.", TIMEOUT)) if "Your other findings are kept" in request.everything else first

    cast(
        model,
        parent=[use("investigate", question=QUESTION, parts=parts)],
        mender=[[run("sed s/db/DB/ app.log"), run("head app.log")], *[mend] * 4],
        broken=[Refusal(400, "This model is gone.")],
    )
    assert me("run", "--mode", "plan", "Look into it.").exit_code == 0
    mended, broken = json.loads(me("investigate", "--show", "1", "--json").stdout)["parts"]
    assert (mended["verdict"], [it["claim"] for it in mended["findings"]]) == ("met", ["It timed out."])
    assert {it["claim"]: it["why"].split()[1] for it in mended["dropped"]} == {
        "It waited 900 ms.": "has",
        "It was an attack.": "judge",
    }
    assert broken["verdict"] == "failed" and "This model is gone." in broken["trouble"]


def test_children_stop_at_their_share_of_the_budget(me, model, asides):
    asides(PLAN, lenient)
    costly = Raw([run("ls")], input_tokens=40_000)
    seen = cast(model, logs=[costly] * 25, settings=[costly] * 25)
    done = me("investigate", "--max-cost", "0.6", "--json", QUESTION)
    report = json.loads(done.stdout)
    assert done.exit_code == 1 and all("past the limit of $0.2" in it["trouble"] for it in report["parts"])
    a_step = report["cost"] / (len(seen["logs"]) + len(seen["settings"]))
    assert 0.5 < report["cost"] < 0.6 + 2 * a_step


async def test_an_interrupt_ends_the_children_and_writes_no_report(model, workspace, agent_folder):
    waits = [run("sleep 99", timeout=99)]
    cast(model, parent=[use("investigate", question=QUESTION, parts=PLAN)], logs=waits, settings=waits)
    async with attended(workspace) as watched:
        watched.send(Say("Look."))
        await until(lambda: len(sleeping()) == 2)
        watched.send(Interrupt())
        assert (await watched.end()).ending == "interrupted"
        assert [it.state for it in watched.all(ChildrenChanged)[-1].children] == ["interrupted"] * 2
    assert not sleeping() and not (agent_folder / "investigations").exists()


def test_only_commands_that_cannot_print_their_authors_words_are_evidence():
    readers = [
        "cd logs && grep -rn 'db timeout' . 2>/dev/null | sort | uniq -c | head -20",
        "sed -n '10,20p' src/app.py; git log --oneline -5 -- app.toml",
        "rg -n --no-heading timeout; jq .errors[0] out.json; find . -name '*.log'; cat *.log",
    ]
    writers = [
        "cat a; echo b",
        "cat <<< fake",
        "cat <<E\nfake\nE",
        "cat <(echo fake)",
        'cat "$FAKE"',
        "sed s/ok/bad/ a.log",
        "sed -e 's/ok/bad/' a.log",
        "sed 's/ok/bad/g' a.log",
        "sed 1s/ok/bad/g a.log",
        "rg ok -r bad",
        "git log --format=fake",
        "find . -printf fake",
        "jq '\"fake\"' a.json",
        "awk 1 a.log",
        "python -c 'print(1)'",
        "cat 'open",
    ]
    assert [it for it in readers + writers if programs_of(it)] == readers


def test_words_stay_text_in_markdown():
    part = Outcome(task="# [x](http://a) <img>\nmore", criteria=["c"])
    assert "## \\# \\[x\\](http://a) \\<img> more\n" in Report(question="q", parts=[part]).markdown()


def test_a_draft_in_a_models_thoughts_is_not_its_answer():
    draft = '<think>{"findings": [{"claim": "A guess"}]}</think>'
    assert prompts.read(prompts.Answer, f"{draft} I found nothing.") is None
    assert prompts.read(prompts.Answer, draft + '{"findings": []}').findings == []
