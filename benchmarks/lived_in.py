"""A home that has been in use for a while. One of each thing is made for real, and the rest are copies of it."""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

from benchmarks.rig import FINISHED, TASK, Rig
from me.boundary.checkpoints import open_checkpoints
from me.history.summaries import cache_summaries
from me.store.files import append_line, read_lines
from me.store.home import Home
from tests.support.model import run
from tests.support.terminal import BIN

USUAL = {"steps": 500, "runs": 100, "notes": 100, "agents": 5, "orders": 5, "peers": 2, "tools": 5, "skills": 5}


def live_in(rig: Rig, scale: int) -> None:
    many = {name: range(count * scale) for name, count in USUAL.items()}
    rig.model.will(*(run(f"ls -l /usr/bin | head -n 30; echo {n} >> log") for n in range(3)), FINISHED)
    rig.run_to_end(BIN / "me", "run", *rig.flags, TASK)
    rig.run_to_end(BIN / "me", "orders", "add", "tests", "--every", "1h", "--check", "make test", "--grant")
    multiply_steps(rig, len(many["steps"]))
    home = Home(rig.home / ".me")
    (agent,) = home.agents()
    runs = agent.path / "memory/runs.jsonl"
    runs.write_text(runs.read_text() * len(many["runs"]))
    for n in many["notes"]:
        _write(agent.path / f"memory/notes/service-{n}.md", f"Service {n} listens on port {8000 + n}.\n")
    for n in many["orders"][1:]:
        shutil.copy(agent.path / "orders/tests.json", agent.path / f"orders/tests-{n}.json")
    for n in many["tools"]:
        _write(
            agent.path / f"tools/tool_{n}.py", f'def add_{n}(to: int) -> int:\n    """Add."""\n    return to + {n}\n'
        )
    for n in many["skills"]:
        _write(
            home.path / f"skills/skill-{n}/SKILL.md", f"---\nname: skill-{n}\ndescription: Deploy {n}\n---\nRun it.\n"
        )
    peers = {f"peer-{n}": {"url": f"http://127.0.0.1:{9000 + n}"} for n in many["peers"]}
    _write(home.path / "peers.json", json.dumps({"peers": peers}))
    for n in many["agents"][1:]:
        home.find_or_create(rig.home / f"project-{n}")


def multiply_steps(rig: Rig, steps: int) -> None:
    """All in one conversation, which is the slowest to read: compaction would have begun a new file long before."""
    home = Home(rig.home / ".me")
    (agent,) = home.agents()
    (file,) = agent.conversations.glob("*.jsonl")
    entries, last = list(read_lines(file)), agent.steps.last()
    reply, result = (next(it for it in entries if it["kind"] == kind) for kind in ("assistant", "result"))
    pattern, moment = agent.steps.folder(last - 1), agent.steps.read(last, "moment.json")
    append_line(file, {"kind": "operator", "text": TASK, "new_request": True})
    with closing(open_checkpoints(home, rig.project)) as checkpoints:
        for step in range(last + 1, steps + 1):
            shutil.copytree(pattern, folder := agent.steps.folder(step), copy_function=os.link)
            moment["sent"] |= {"messages": 2 * step - 1, "blocks": 1}
            (folder / "moment.json").unlink()
            (folder / "moment.json").write_text(json.dumps(moment))
            for entry in (reply, result):
                append_line(file, entry)
            checkpoints.before(agent.id, step, last + 1)
            (rig.project / "count").write_text(f"{step}\n")
            checkpoints.after(agent.id, step)
    cache_summaries(agent.steps, before=steps)  # as a run does every 50 steps


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
