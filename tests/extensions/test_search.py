import json

from me.anatomy import extensions
from me.app.demo.server import call
from me.kernel.actions import Result
from me.kernel.kits import Kit
from me.kernel.tools import Tool
from tests.support.model import use


def test_a_kit_is_one_entry_and_loads_when_it_is_needed(play, model, monkeypatch):
    loads, build = [], extensions.build

    async def circle_area(radius: float) -> Result:
        """The area of a circle."""
        return Result(f"{3 * radius**2:g}")

    def load():
        loads.append(len(model.requests))
        return [Tool(circle_area)]

    monkeypatch.setattr(extensions, "build", lambda core: [*build(core), Kit("shapes", "areas", load)])
    _, area, found = play(use("get_mouth"), use("circle_area", radius=2), call("find_tools", query="shapes"))
    assert "shapes (areas)" in model.requests[0].news and "circle_area" not in model.requests[0].news
    assert loads == [2] and area == "12" and json.loads(found.splitlines()[0])["name"] == "circle_area"
    assert "[more tools]" not in model.requests[2].news


def test_among_many_tools_one_is_found_by_meaning(play, put, agent_folder, monkeypatch, meaning):
    monkeypatch.setattr("me.kernel.toolbox.MEANING_FROM", 1)
    monkeypatch.setattr("me.kernel.toolbox.MEANING_SECONDS", 100)
    play()
    put(agent_folder / "tools/sky.py", 'def forecast(city: str):\n    """Tomorrow\'s weather."""')
    (found,) = play(call("find_tools", query="will it rain or snow"))
    assert json.loads(found.splitlines()[0])["name"] == "forecast"
