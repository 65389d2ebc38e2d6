"""`python -m benchmarks.tools`: what 200 real MCP tools cost, and how often `find_tools` finds the right one.

The queries are model-written and model-labelled. Settings may be chosen on any but `tools_searches.txt`, whose queries
were written knowing only the servers' names, as a model's are.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks.figures import HEADING, Figure, hardware, median_of
from benchmarks.network import enter_loopback_only
from benchmarks.rig import PLACEHOLDER, TASK, Rig, Setup, fresh_rig
from me.app.demo.server import call
from tests.support import mcp_servers
from tests.support.model import run
from tests.support.terminal import BIN

MORE_SERVERS = (
    "@modelcontextprotocol/server-github@2025.4.8",
    "@modelcontextprotocol/server-gitlab@2025.4.25",
    "@modelcontextprotocol/server-slack@2025.4.25",
    "@modelcontextprotocol/server-google-maps@0.6.2",
    "@modelcontextprotocol/server-memory@2026.8.31",
    "@modelcontextprotocol/server-brave-search@0.6.2",
    "@playwright/mcp@0.0.88",
    "@notionhq/notion-mcp-server@2.5.2",
    "mcp-server-kubernetes@4.1.7",
)
KEYS = "GITLAB_PERSONAL_ACCESS_TOKEN SLACK_BOT_TOKEN SLACK_TEAM_ID GOOGLE_MAPS_API_KEY BRAVE_API_KEY"
"""These servers want one to be set before they list their tools. None is ever called."""
RUNS = 5


def commands() -> dict[str, list[str]]:
    python, node, more = mcp_servers.from_pypi(), mcp_servers.from_npm(), mcp_servers.from_npm(MORE_SERVERS)
    named = {name: [python / f"mcp-server-{name}"] for name in ("time", "git")}
    named |= {name: [node / f"mcp-server-{name}"] for name in ("everything", "filesystem")}
    named |= {name: [more / f"mcp-server-{name}"] for name in ("github", "gitlab", "slack", "google-maps", "memory")}
    named |= {name: [more / f"mcp-server-{name}"] for name in ("brave-search", "kubernetes")}
    named["filesystem"].append("${WORKSPACE}")
    named["notion"] = [more / "notion-mcp-server"]
    named["playwright"] = [more / "playwright-mcp", "--caps", "vision,pdf,storage,network"]
    return {name: list(map(str, words)) for name, words in named.items()}


def register(rig: Rig) -> int:
    env = dict.fromkeys(KEYS.split(), "none")
    servers = {name: {"command": program, "args": args, "env": env} for name, (program, *args) in commands().items()}
    (rig.home / ".me").mkdir(exist_ok=True)
    (rig.home / ".me/mcp_registry.json").write_text(json.dumps({"mcpServers": servers}))
    return sum(len(row["tools"]) for row in json.loads(rig.run_to_end(BIN / "me", "mcp", "list", "--check", "--json")))


def costs(rig: Rig, label: str) -> Iterator[Figure]:
    cpu, paint, steps = [], [], []
    for _ in range(RUNS):
        before, first = resource.getrusage(resource.RUSAGE_CHILDREN), len(rig.model.requests)
        rig.model.will(*(run(f"echo {n}") for n in range(10)), "Done.")
        rig.run_to_end(BIN / "me", "run", *rig.flags, TASK)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu.append((after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1e3)
        steps += rig.step_times(first)[1:]
        began = time.monotonic()
        with rig.start_cockpit() as person:
            person.see(PLACEHOLDER)
            paint.append((time.monotonic() - began) * 1e3)
    yield Figure(f"First request, {label}", rig.model.requests[first].size / 1e3, "KB", 14)
    yield median_of(f"Launch to the prompt, {label}", paint)
    yield Figure(f"CPU for a run of ten steps, {label}", statistics.median(cpu))
    yield median_of(f"A step, {label}", steps)


def searches(rig: Rig, file: str, *, embedder: bool) -> Iterator[Figure]:
    lines = [line.split(" | ") for line in Path(__file__).with_name(file).read_text().splitlines()]
    first = len(rig.model.requests)
    rig.model.will(*(call("find_tools", query=query) for query, _ in lines), "Done.")
    # Each has its own ME_HOME, and so its own helper, with or without the model.
    me_home = rig.home / f".me-{embedder}"
    me_home.mkdir(exist_ok=True)
    for name in ("mcp", "mcp_registry.json"):
        if not (me_home / name).exists():
            (me_home / name).symlink_to(rig.home / ".me" / name)
    env = {"ME_HOME": str(me_home), "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(HF_HUB_CACHE if embedder else me_home)}
    argv = [BIN / "me", "run", *rig.flags, TASK]
    subprocess.run(argv, cwd=rig.project, env=rig.env | env, check=True, capture_output=True)
    missed = []
    for (query, right), request in zip(lines, rig.model.requests[first + 1 :], strict=True):
        found = [json.loads(line)["name"] for line in request.result.splitlines() if line.startswith("{")][:5]
        if not set(right.split()) & {name.removeprefix("mcp__") for name in found}:
            missed.append(query)
    how = f"{file}, {'words and meaning' if embedder else 'words alone'}"
    target = 5 if embedder and file == "tools_searches.txt" else None
    note = f"{len(missed)} of {len(lines)}" + f": {'; '.join(missed)}" * embedder
    yield Figure(f"Not in the first five, {how}", 100 * len(missed) / len(lines), "%", target, note)
    yield median_of(f"A search, {how}", rig.step_times(first)[1:])


def figures(rig: Rig) -> Iterator[Figure]:
    yield from costs(rig, "no server")
    yield from costs(rig, f"{register(rig)} MCP tools")
    for embedder in (True, False):
        for file in ("tools_searches.txt", "tools_tuning.txt", "tools_queries.txt", "tools_built_in.txt"):
            yield from searches(rig, file, embedder=embedder)


def main() -> None:
    commands()  # installs them, while there is a network
    enter_loopback_only()
    print(f"{hardware()}. Load average at the start: {os.getloadavg()[0]:.1f}.\n\n{HEADING}", flush=True)
    missed = False
    with fresh_rig(Setup("default", 0, Path())) as rig:
        for figure in figures(rig):
            print(figure.row(), flush=True)
            missed |= figure.missed
    sys.exit(missed)


if __name__ == "__main__":
    main()
