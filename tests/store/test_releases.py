"""`format-1/` was written by release 0.1.0, in a workspace at /srv/app. Never regenerate it."""

import json
import shutil
from pathlib import Path

from tests.support.model import use

RELEASED = Path(__file__).with_name("format-1")
UNTOUCHED = ("steps/0*/*.*", "memory/notes/*", "identity.json", "config.json")


def test_an_agent_of_the_first_release_opens_whole(me, model, workspace, agent_folder):
    shutil.copytree(RELEASED, agent_folder, symlinks=True)
    identity = agent_folder / "identity.json"
    identity.write_text(identity.read_text().replace("/srv/app", str(workspace)))
    before = {path: path.read_bytes() for pattern in UNTOUCHED for path in agent_folder.glob(pattern)}
    conversation = (agent_folder / "conversations/0001.jsonl").read_bytes()

    assert len(json.loads(me("steps", "--json").stdout)) == 7
    assert "cat notes.txt" in me("steps", "5").stdout
    assert "git push --force" in me("held").stdout and "git push --force" in me("briefing").stdout
    model.strict = False  # its thinking was signed for the paths that it then had
    model.will(use("recall_memories", query="port"))
    outcome = me("run", "--continue", "Go on.")

    assert outcome.exit_code == 0 and "mend" not in outcome.stderr.lower()
    assert "The notes say two." in model.requests[0].everything and "8123" in model.results[0]
    assert all(it in model.requests[0].news for it in ("Keep the shop open", "The shop's notes", "[sensor notes.txt]"))
    assert all(path.read_bytes() == data for path, data in before.items())
    assert (agent_folder / "conversations/0001.jsonl").read_bytes().startswith(conversation)
    assert (agent_folder / "current").readlink().name == "0009"
