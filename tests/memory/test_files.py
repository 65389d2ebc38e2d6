import json
import random
import subprocess

import pytest

from me.errors import Problem
from me.memory import notes, wording
from me.memory.helper.terms import moment
from me.memory.layout import Layout
from tests.memory.support import files_holding, ids
from tests.support.terminal import BIN


def test_a_persons_edits_show_at_the_next_search(note, search, me, workspace):
    path = note(
        "episodes/auth.md", "\ufeff---\r\nid: ep-1\r\ntitle: Login failure\r\nlinks: [clock]\r\n---\r\nTokens expired."
    )
    note("clock.md", "# Clocks drift\n\nOn every host.")
    (workspace / "private").write_text("tokens")
    path.with_name("link.md").symlink_to(workspace / "private")
    (hit,) = search("tokens")
    assert (hit["id"], hit["kind"], hit["gist"], hit["related"]) == (
        "ep-1",
        "episode",
        "Login failure",
        ["clock: Clocks drift"],
    )
    path.write_text("---\nid: ep-1\ntitle: a: b\n---\nCookies.")
    note("new.md", "---\ntitle: c: d\n---\nBiscuits.")
    assert (ids(search("tokens")), ids(search("biscuits"))) == (["ep-1"], ["new"])
    assert "auth.md, line 3" in me("memory", "stats").stdout
    path.write_text("Filler sentence here. " * 200 + "Cookies at last.")
    assert (search("tokens"), ids(search("cookies"))) == ([], ["episodes/auth"])
    path.unlink()
    assert search("cookies") == []


def test_four_processes_writing_at_once_lose_nothing(meaning, me, home, workspace):
    def lines(writer):
        return [{"id": f"{writer}-{n}", "text": f"Ticket T{writer}x{n} is closed."} for n in range(25)]

    for writer in range(4):
        (workspace / f"{writer}.jsonl").write_text("\n".join(map(json.dumps, lines(writer))))
    writers = [subprocess.Popen([BIN / "me", "memory", "import", f"{writer}.jsonl"]) for writer in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len(list((home / ".me/agents").iterdir())) == 1
    stats = json.loads(me("memory", "stats", "--json").stdout)
    assert (stats["memories"], stats["not_embedded"]) == (100, 0)
    written = [line for writer in range(4) for line in lines(writer)]
    answers = me("memory", "search", "-", "--json", "--limit=1", input="\n".join(line["text"] for line in written))
    assert [json.loads(answer)[0]["id"] for answer in answers.stdout.splitlines()] == ids(written)


def test_import_takes_files_as_saved_updates_by_id_and_forgets_every_version(me, remember, search, agent_folder):
    saved = '\ufeff{"id": 7, "text": "Café opens", "when": null}\r\n\r\n{"id": "b", "text": "half \\ud83d pair"}\r\n'
    assert "2 new" in me("memory", "import", "-", input=saved.encode()).stdout
    assert "2 unchanged" in me("memory", "import", "-", input=saved.encode()).stdout
    assert ids(search("CAFÉ")) == ["7"]
    assert "1 updated" in remember({"id": "7", "text": "Bistro opens"}).stdout
    assert [hit["text"] for hit in search("opens")] == ["Bistro opens"]
    assert me("memory", "search", "-", "--json", input='\n" OR * NEAR(\n').stdout == "[]\n[]\n"
    me("memory", "forget", "7")
    assert files_holding(agent_folder, "opens") == []
    assert ids(search("pair")) == ["b"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "b"}', "no text"),
        (b"[1]", "not an object"),
        (b'{"id": "b", "text": "x"', "Expecting"),
        (b'{"id": "a", "text": "other"}', "earlier line"),
        (b'{"id": "b", "text": "caf\xe9"}', "UTF-8"),
        (b"[" * 100_000, "recursion"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_nothing_is_imported(me, home, line, cause):
    outcome = me("memory", "import", "-", input=b'{"id": "a", "text": "fine"}\n' + line)
    assert (outcome.exit_code, "line 2" in outcome.stderr, cause in outcome.stderr) == (1, True, True)
    assert not (home / ".me").exists()


def test_reading_commands_work_where_no_agent_is_and_create_none(me, home):
    for command in (["search", "x"], ["stats"], ["runs"], ["reindex"], ["sleep"]):
        assert me("memory", *command).exit_code == 0
    assert me("memory", "search", "x", "--json").stdout == me("library", "list", "--json").stdout == "[]\n"
    assert not (home / ".me").exists()


def parsed(tmp_path, name, front):
    return notes.parse(Layout(tmp_path), tmp_path / "memory" / name, f"---\n{front}\n---\n")


def test_evidence_moves_a_theorys_confidence(tmp_path):
    fronts = ["", "supporting_evidence: [a, b]", "supporting_evidence: [a]\ncontradicting_evidence: b"]
    standings = [parsed(tmp_path, "theories/t.md", f"claim: c\nconfidence: 0.5\n{it}").standing for it in fronts]
    assert standings == ["confidence 0.50", "confidence 0.80", "confidence 0.40"]
    with pytest.raises(Problem, match="from 0 to 1"):
        parsed(tmp_path, "theories/t.md", "confidence: high")


def test_any_front_matter_is_read_or_refused(tmp_path):
    chance = random.Random(1)
    pieces = [
        "title",
        "confidence",
        "links",
        ": ",
        "\n",
        "- ",
        "[",
        "]",
        "{",
        "}",
        "&a ",
        "*a",
        "? ",
        "!!set ",
        "nan",
        "\0",
    ]
    outcomes = set()
    for _ in range(1500):
        try:
            outcomes.add(parsed(tmp_path, "theories/t.md", "".join(chance.choices(pieces, k=chance.randrange(7)))).id)
        except Problem:
            outcomes.add("refused")
    assert outcomes == {"theories/t", "refused"}


def test_passages_lose_nothing_and_fit_the_embedder():
    chance = random.Random(2)
    for _ in range(100):
        text = "".join(chance.choices(["word", " ", ". ", "\n\n", "x" * 900], [50, 50, 5, 2, 0.1], k=1000))
        pieces = wording.passages(text)
        assert "".join("".join(pieces).split()) == "".join(text.split())
        assert max(map(len, pieces)) <= wording.PASSAGE_LENGTH


def test_a_gist_is_the_first_sentence_that_says_something():
    text = "## Notes\n\nimport os\n---\nHi there! The cache must be cleared\nafter a deploy. More follows."
    assert wording.gist(text) == "The cache must be cleared after a deploy."


def test_a_date_that_could_be_two_is_not_guessed():
    assert [moment(it) for it in ("01/02/2024", "Tuesday", "soon", "")] == [None] * 4
    assert moment("13/02/2024") == moment("2024-02-13") == moment("Feb 13, 2024") == moment("1707782400")
