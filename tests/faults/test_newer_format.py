"""An agent that a newer me-tui wrote."""

import json
import shlex
import shutil

from tests.store.test_releases import RELEASED

WRITERS = (
    "run x, run --continue, undo -y, redo -y, fork 3, body, briefing, held, status, steps, layers off repair, "
    "daemon boot, daemon runlevel halt, daemon disable situation, mcp add odd true, memory import notes.jsonl, "
    "memory forget x, memory sleep, library add notes.jsonl, orders add tick --every 1h --check true, "
    "ontology ingest notes.jsonl, oss watch widgets, oss pause, forecast resolve 1 yes, serve"
)


def contents(folder):
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_it_is_refused_and_left_untouched(nursery, me, workspace, agent_folder):
    shutil.copytree(RELEASED, agent_folder, symlinks=True)
    (workspace / "notes.jsonl").write_text('{"id": "1", "text": "A note."}\n')
    identity = json.loads((agent_folder / "identity.json").read_text())
    # A newer format may well have values that this one would call invalid.
    identity |= {"format_version": 2, "workspace": str(workspace), "generation": [0]}
    (agent_folder / "identity.json").write_text(json.dumps(identity))
    before = contents(agent_folder.parent)

    for words in WRITERS.split(", "):
        for naming in ([], ["--agent", "project"]):
            outcome = me(*shlex.split(words), *naming)
            assert outcome.exit_code == 1 and "Upgrade me-tui" in outcome.stderr, (words, naming, outcome.output)
    with nursery.cockpit("--continue", "Go on.") as person:
        assert person.wait_for_exit() == 1
        person.wait_for(lambda: "Upgrade" in person.text.replace("\n", ""))
    assert "format version 2" in me("agents").stdout
    assert "a newer me-tui wrote it" in me("gc", "--yes", "--steps", "0", "--children", "0").stdout
    me("doctor")
    assert contents(agent_folder.parent) == before
