import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from me.errors import Problem
from me.store.files import read_lines

HEADER = "id,name,email,address\n"
ROWS = ["Ann Ash,ann@x.org,1 Oak St", "Ann Ash,ann@x.org,", "Bo Ek,,2 Bay Rd", "B. Ek,,2 Bay Rd", "Cy Young,cy@x.org,"]


def export(rows):
    """Its ids are row numbers."""
    return HEADER + "".join(f"{n},{row}\n" for n, row in enumerate(rows, 1))


def test_decisions_and_links_follow_their_records_into_a_newer_export(bench):
    bench.ingest(export(ROWS))
    assert (bench.merged, bench.doubtful) == (["a:1 a:2"], ["a:3 a:4"])
    bench.keeper.decide("a:1", "a:2", False, "operator")
    bench.keeper.decide("a:3", "a:4", True, "operator")
    bench.keeper.link("a:1", "knows", "Bo Ek", "operator", False)
    assert "(0 new, 0 changed, 0 gone)" in bench.ingest(export(ROWS))

    newer = ["Di Prima,,", ROWS[3], ROWS[2], ROWS[1], "Ann Birch,ann@x.org,1 Oak St"]
    assert "(1 new, 3 changed, 1 gone)" in bench.ingest(export(newer), "march.csv", source="a")
    bench.layout.index.write_text("not a database")
    assert (bench.merged, bench.doubtful) == (["a:4 a:3"], [])
    ann = bench.ask(lambda graph: graph.entity("a:1"))
    assert (ann["name"], ann["records"][0]["place"], ann["links"][0]["id"]) == ("Ann Birch", "line 6", "a:4")
    assert bench.ask(lambda graph: graph.find("Di Prima"))[1] == "a:6"
    log = [(it["event"], *sorted(it["records"])) for it in read_lines(bench.layout.merges)]
    assert log == [("merged", "a:1", "a:2"), ("unmerged", "a:1", "a:2"), ("merged", "a:3", "a:4")]


def test_only_the_same_path_or_content_replaces_a_source_and_a_mapping_is_remembered(bench):
    (bench.folder / "us").mkdir()
    bench.ingest("Who\nAcme\n", mapping={"Who": "name"}, kind="company")
    assert "a: 2 company records (1 new" in bench.ingest("Who\nAcme\nGlobex\n")
    assert bench.ingest("Who\nAcme\nGlobex\n", "a (1).csv", mapping={"Who": "name"}).startswith("a: 2")
    report = bench.ingest("Who\nInitech\n", "us/a.csv", mapping={"Who": "name"})
    assert report.startswith("a-2: 1") and "a has the same columns" in report
    assert bench.ingest("hostname\nweb01\n").startswith("a-3: 1 host record.")
    both = json.dumps({"staff": [{"name": "Al Po"}], "guests": [{"name": "Bo Ek"}]})
    assert [bench.ingest(both, "b.json", within=it)[:9] for it in ("staff", "guests")] == ["b-staff: ", "b-guests:"]


def test_a_new_source_inherits_nothing_from_a_forgotten_one(bench):
    bench.ingest(export(ROWS))
    bench.keeper.decide("a:1", "a:3", True, "operator")
    assert "0 records" in bench.keeper.forget("a")
    bench.ingest("name\nAl Po\nBo Ek\nCy Young\n")
    assert bench.merged == []


def test_the_agent_cannot_overrule_the_operator_even_by_a_detour(bench):
    bench.ingest(export(ROWS))
    bench.keeper.decide("a:3", "a:4", False, "operator")
    bench.keeper.decide("a:3", "a:5", True, "operator")
    bench.keeper.link("a:1", "knows", "a:4", "operator", False)
    for attempt in (
        lambda: bench.keeper.decide("a:4", "a:5", True, "agent"),
        lambda: bench.keeper.link("a:2", "knows", "a:4", "agent", True),
    ):
        with pytest.raises(Problem, match="only the operator"):
            attempt()
    bench.keeper.decide("a:4", "a:5", True, "operator")
    bench.keeper.link("a:2", "knows", "a:4", "operator", True)
    assert bench.merged == ["a:1 a:2", "a:3 a:4 a:5"]
    assert bench.ask(lambda graph: graph.entity("a:1"))["links"] == []


def test_an_edit_by_hand_counts_and_a_broken_line_is_named(bench):
    bench.ingest(export(ROWS))
    bench.layout.decisions.write_text(json.dumps({"records": ["a:3", "a:4"], "same": True}) + "\n")
    assert bench.merged == ["a:1 a:2", "a:3 a:4"]
    bench.layout.edges.write_text('\n{"start": "a:1", "type": "knows"}\n')
    before = bench.files
    with pytest.raises(Problem, match=r"edges.jsonl, line 2: end: Field required"):
        bench.ingest(export(ROWS[:2]), "b.csv")
    assert bench.files == before


def test_writers_at_once_lose_nothing(bench):
    bench.ingest(export(ROWS))
    with ThreadPoolExecutor(8) as pool:
        jobs = [pool.submit(bench.ingest, f"name\nPerson {n}\n", f"{n}.csv") for n in range(4)]
        jobs += [pool.submit(bench.keeper.link, "a:1", f"type{n}", "a:5", "agent", False) for n in range(4)]
        assert all(job.result() for job in jobs)
    assert bench.ask(lambda graph: (len(graph.sources()), len(graph.entity("a:5")["links"]))) == (5, 4)


def test_each_decision_holds_and_leaves_what_a_rebuild_would(bench):
    chance = random.Random(3)
    bench.ingest(export(chance.choices([*ROWS, "Al Ash,al@x.org,1 Oak St", "A. Ash,al@x.org,1 Oak St"], k=12)))
    for _ in range(15):
        (a, b), same = chance.sample(range(12), 2), chance.random() < 0.4
        bench.keeper.decide(f"a:{a + 1}", f"a:{b + 1}", same, "operator")
        assert bench.ask(lambda graph, a=a, b=b: graph.entity_of(a) == graph.entity_of(b)) == same
        patched = bench.merged, bench.doubtful
        bench.layout.index.unlink()
        assert (bench.merged, bench.doubtful) == patched
