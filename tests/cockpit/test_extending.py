"""The examples of docs/extending.md, taken from the page and run."""

import re
import sys
from importlib import import_module
from pathlib import Path

from me import anatomy
from tests.cockpit.habits import write
from tests.support.cockpit import seated
from tests.support.model import call, use

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


def install(monkeypatch, folder, home):
    """Each package gets a second folder, which holds the new file."""
    for name, text in EXAMPLES.items():
        if name.startswith("~/"):
            write(home, {name[2:]: text})
            continue
        path = Path("me", name.removeprefix("me/"))
        write(folder / path.stem, {path.name: text})
        package = import_module(".".join(path.parent.parts))
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder / path.stem)])
        monkeypatch.setitem(sys.modules, f"{package.__name__}.{path.stem}", None)  # so that it is forgotten afterwards
        del sys.modules[f"{package.__name__}.{path.stem}"]
    added, before = re.search(r'Add `"(\w+)"` before `"(\w+)"` in `SYSTEMS`', PAGE).groups()
    at = anatomy.SYSTEMS.index(before)
    monkeypatch.setattr(anatomy, "SYSTEMS", [*anatomy.SYSTEMS[:at], added, *anatomy.SYSTEMS[at:]])


async def test_a_tool_a_faculty_a_panel_and_a_theme_work_as_shown(workspace, home, tmp_path, model, monkeypatch):
    install(monkeypatch, tmp_path / "added", home)
    write(workspace, {"sums.py": "class Sum:\n    def add(self): ...\n"})
    write(home, {".ssh/keys.py": "def private(): ...\n"})
    model.will(
        call("find_tools", query="outline"),
        use("outline", path="sums.py"),
        use("outline", path="~/.ssh/keys.py"),
        call("write_file", path="uv.lock", content="x"),
    )
    async with seated(workspace, (160, 60), prompt="x") as seat:
        await seat.see("Done.")
        await seat.wait_for(
            lambda: re.search(r"Slowest calls.*\n(.*\d\.\d s (find_tools|outline|write).*\n){3}", seat.text)
        )
        await seat.say("/theme amber")
        await seat.wait_for(lambda: "┏" in seat.text)
        assert seat.app.screen.get_style_at(*seat.place_of("Done.")).color.name == "#ffb000"
    found, outlined, hidden, refused = model.results
    assert "List the classes and functions" in found
    assert outlined == "1: Sum\n2: add"
    assert "holds credentials" in hidden
    assert "Run `uv lock` instead" in refused
    assert not (workspace / "uv.lock").exists()
