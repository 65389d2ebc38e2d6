import json
import time

import psutil
import pytest

from me.body import drift
from me.body.authenticity import Authenticity
from tests.support.agents import attended
from tests.support.cockpit import seated
from tests.support.gguf_model import smollm
from tests.support.model import call, run, use
from tests.support.snapshots import matches_snapshot

TASK = "Fix the invoice rounding."
INVOICE = "def invoice_total(lines):\n    return sum(round(line.price, 2) for line in lines)\n"
RECIPE = "Knead the dough, let it rise overnight, and bake the loaf in a hot oven.\n"


def read(path, **more):
    return call("read_file", path=path, **more)


@pytest.fixture
def example(workspace):
    """The run in docs/geometry.md."""
    (workspace / "invoice.py").write_text(INVOICE)
    (workspace / "bread.txt").write_text(RECIPE)
    return [
        read("invoice.py"),
        run("grep -n round invoice.py"),
        call(
            "edit_file", path="invoice.py", old="sum(round(line.price, 2) for line in lines)", new="round(sum(lines))"
        ),
        *[read("bread.txt"), run("wc -w bread.txt")] * 3,
    ]


def test_the_example_through_the_agent_and_the_command(me, model, meaning, example, agent_folder, home):
    assert "No agent has worked in" in me("geometry").stderr
    model.will(*example, "Done.")
    assert me("run", TASK).exit_code == 0
    assert "geometry (" in model.requests[0].news and not (agent_folder / "geometry").exists()

    found = json.loads(me("geometry", "--json").stdout)
    assert found == json.loads((agent_folder / "geometry/trajectory.json").read_text())
    turns = {it["step"]: it for it in found["turns"]}
    assert [turns[n]["register"] for n in (3, 10)] == ["changing", "reporting"]
    assert max(turns[n]["drift"] for n in (1, 2, 3)) < 0.6 and min(turns[n]["drift"] for n in range(4, 10)) > 0.75
    assert found["recurrence"] == {"rate": 0.4, "period": 2} and turns[8]["repeats_step"] == 6
    assert found["phases"] is None and "there are 10" in found["missing"]["phases"]
    late = me("geometry", "--last", "4").stdout  # the request is older than these steps
    assert "Distance from the goal" in late and f"{turns[10]['drift']:.2f} lately" in late

    model.will(use("geometry_trajectory"), use("geometry_trajectory", child="../x"), use("geometry_layers"))
    me("run", "Are you going in circles?")
    measured, no_child, no_model = model.results[-3:]
    assert "repeat an earlier one, mostly after 2 turns" in measured and "phases      not measured" in measured
    assert "no child named" in no_child and "me model setup" in no_model

    before = (agent_folder / "geometry/trajectory.json").read_bytes()
    (agent_folder / "geometry/registers.json").write_text('{"registers": {"one": ["a", "b"]}}')
    refused = me("geometry")
    assert refused.exit_code == 1 and "registers.json, line 1: registers" in refused.stderr
    assert (agent_folder / "geometry/trajectory.json").read_bytes() == before


async def test_the_cockpit_plots_it_on_a_small_screen(model, meaning, example, workspace):
    model.will(*example, "The rounding is fixed.")
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say(TASK)
        await seat.see("The rounding is fixed.")
        await seat.wait_for(lambda: seat.app.status.activity == "idle")
        await seat.say("/geometry all")
        await seat.see("Say how many")
        await seat.say("/geometry")
        await seat.see("40% of turns repeat an earlier one")
        await seat.pilot.resize_terminal(80, 21)  # the embedder's last digits differ between processors
        await matches_snapshot(seat, "geometry", masks=[r"\d\.\d\d", r"[▁-▏]+"])
        await seat.press("end")
        await seat.see("The step that each one repeats")
        await seat.press("l")
        await seat.see("Hidden states need a local model.")


def test_a_real_models_layers_separate_two_registers(me, play, settings, agent_folder, home):
    registers = {
        "code": ["def add(a, b): return a + b", "for i in range(n): x += i", "import os, sys"],
        "food": ["Bake the bread in the oven", "Stir the soup and add salt", "Fry the onions in butter"],
    }
    play("Boil the pasta in salted water")
    settings(local_model=str(smollm()))
    (agent_folder / "geometry").mkdir()
    (agent_folder / "geometry/registers.json").write_text(json.dumps({"registers": registers}))
    try:
        shown = me("geometry", "--layers")
    finally:
        psutil.Process(int((home / ".me/local/pid").read_text())).kill()
    assert "separates them best" in shown.stdout, shown.output
    found = json.loads((agent_folder / "geometry/layers.json").read_text())
    best = found["layers"][found["best_layer"]]
    assert (len(found["layers"]), len(found["centroids"]["food"])) == (30, 576)
    assert best["accuracy"] == 1 and best["separability"] > 2
    assert found["turns"] == [{"step": 1, "register": "food"}]


async def test_a_long_run_that_leads_carried_away_is_caught_by_meaning(model, meaning, workspace):
    """notes.txt names more.txt, so by words alone every call is on the goal."""
    opening = [f"The invoice total {n} is rounded to whole cents, with tax. See more.txt" for n in range(drift.OPENING)]
    (workspace / "notes.txt").write_text("\n".join(opening))
    async with attended(workspace) as watched:
        watch, asked = watched.agent.faculty(Authenticity)._drift, []
        similarities = watch._similarities
        watch._similarities = lambda *given: asked.append(given) or similarities(*given)

        def once_measured(_):
            while watch._measuring:
                time.sleep(0.01)
            return read("more.txt")

        async def embeds_and_warns(line, later=None):
            asked.clear()
            (workspace / "more.txt").write_text("\n".join(map(line.format, range(drift.WINDOW))))
            first = [read("notes.txt", offset=n + 1, limit=1) for n in range(drift.OPENING)]
            later = later or [read("more.txt", offset=n + 1, limit=1) for n in range(drift.WINDOW)]
            model.will(first + later, once_measured)
            await watched.do(TASK)
            return bool(asked), "Your last 24 calls seem far from the goal" in model.requests[-1].news

        model.will(use("update_working_set", goals=[TASK]))
        assert await embeds_and_warns("Invoice {} is rounded") == (False, False)
        assert await embeds_and_warns("Pear", [run(f"test -e more.txt # {n}") for n in range(24)]) == (False, False)
        assert await embeds_and_warns("Bill {} has a price in cents, with tax due on its amount") == (True, False)
        assert await embeds_and_warns("Knead the dough and bake loaf {} in a hot oven") == (True, True)
