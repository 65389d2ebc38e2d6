import subprocess
import sys

PROGRAM = """
import pathlib, sys
from me.app.cli import me

def loaded(*names):
    return [it for it in sys.modules if it.startswith(names)]

for listing in ("daemon list", "oss topics", "forecast list", "investigate", "ontology sources --json"):
    me(listing.split(), standalone_mode=False)
assert not loaded("asyncio", "yaml", "me.kernel.events", "me.cortex"), "a listing is slow to start"
for name in loaded("me.toolkits", "anyascii"):
    del sys.modules[name]

try:
    me(["run", "Hello"])
except SystemExit as end:
    assert not end.code
assert not loaded("me.toolkits", "anyascii"), loaded("me.toolkits")
import asyncio
from me.assembly import Agent
from me.options import Options

toolbox = Agent(Options(pathlib.Path.cwd(), agent="other")).core.toolbox
asyncio.run(toolbox.load_kits())
assert sum(it.startswith("oss_") for it in toolbox.all()) == 10
assert not loaded("feedparser", "rapidfuzz", "numpy", "dateutil")
"""


def test_no_kit_costs_anything_until_it_is_used_and_a_search_loads_no_large_library(model, workspace, agent_folder):
    model.will("Done.")
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
    assert model.requests[0].everything.count("ontology") == 1
    made = {it.name for it in agent_folder.parent.glob("*/*")}
    assert "identity.json" in made
    assert not {"ontology", "claims", "feeds.json", "forecasts", "geometry", "investigations"} & made
