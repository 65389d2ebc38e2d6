from tests.ontology.support import FILES, Bench
from tests.support.cockpit import seated
from tests.support.snapshots import matches_snapshot


async def test_search_review_and_undo_on_a_small_screen(model, workspace, agent_folder):
    bench = Bench(workspace, agent_folder)
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say("/ontology")
        await seat.see("Nothing has been ingested yet")
        await seat.press("escape")

        bench.ingest(FILES["vendors.json"], "vendors.json")
        bench.ingest(FILES["customers.csv"].replace("William", "[b]Will\x1b[2J"), "customers.csv")
        bench.layout.index.unlink()
        await seat.say("/ontology lovelace")
        await seat.see("[b]Will␛[2J Lovelace")
        await seat.see("customers.csv, line 3")

        await seat.press("tab")
        await seat.see("G. Hopper")
        await matches_snapshot(seat, "ontology_review")
        await seat.press("n", "y")
        await seat.see("✓ same")
        assert "customers:4 customers:5" in bench.merged

        await seat.press("escape")
        await seat.see("Ada Lovelace (person")
        await seat.press("enter")
        await seat.see("merge customers:1 + customers:2")
        await seat.see("customers.csv, line 3")
        await matches_snapshot(seat, "ontology_entity")
        await seat.press("down", "u")
        await seat.see("✗ apart")
        assert "customers:1 customers:2" not in bench.merged

        await seat.press("down", "enter")
        await seat.see("vendors.json, item 1")
