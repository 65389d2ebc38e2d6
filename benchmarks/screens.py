"""`python -m benchmarks.screens [NAME…]`: every screen of the real cockpit, with ten times the usual content."""

import asyncio
import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import click
import psutil

from benchmarks.conversation import function, settle
from benchmarks.feeds import sightings
from benchmarks.figures import HEADING, Figure, hardware
from benchmarks.forecasts import simulate
from benchmarks.lived_in import live_in
from benchmarks.rig import PLACEHOLDER, TASK, Rig, Setup, cpu_seconds, fresh_rig, time_until, watch
from me.history.conversations import write_lines
from me.kernel.events import Notice, to_json
from me.store.agent import AgentDirectory
from me.store.files import read_lines
from me.store.home import Home
from me.toolkits.claims.ledger import Ledger
from me.toolkits.claims.records import Topic
from me.toolkits.investigate.report import Citation, Finding, Outcome, Report, Reports
from me.toolkits.ontology.client import Ontology
from me.unconscious.folder import Folder
from tests.cockpit.habits import write
from tests.support.model import run, use
from tests.support.terminal import BIN, Person

TARGET = 200
USUAL = {
    "files": 5_000,
    "prompts": 1_000,
    "conversations": 20,
    "themes": 10,
    "commands": 10,
    "daemons": 5,
    "servers": 5,
    "tools": 50,
    "reports": 5_000,
    "forecasts": 20,
    "records": 1_000,
    "findings": 5,
    "changed": 20,
    "children": 2,
}
"""Beside what `live_in` makes."""
OF_THE_PAST = {
    "help": ("/help", "Stop the agent at once"),
    "timeline": ("/timeline", "files   "),
    "context": ("/context", "tool results"),
    "changes": ("/changes", "changed from step"),
    "fork": ("/fork", "In a copy of the files"),
    "agents": ("/agents", "this agent"),
    "resume": ("/resume", "this agent"),
    "history": ("/history", "Mend part"),
    "body": ("/body", "Somatic"),
    "memory": ("/memory", "listens on port"),
    "daemons": ("/daemons", "tokens this hour"),
    "interventions": ("/interventions", "Evidence"),
    "skill": ("/skill", "skill-1"),
    "mcp": ("/mcp", "big "),
    "orders": ("/orders", "tests-4"),
    "oss": ("/oss", ".example"),
    "forecasts": ("/forecasts", "middling"),
    "ontology": ("/ontology", "people.csv"),
    "investigate": ("/investigate", "scout, step"),
    "geometry": ("/geometry", "ecurrence"),
    "theme": ("/theme", "A heading"),
    "edittheme": ("/edittheme", "✓ Valid"),
    "model": ("/model", "Where does your model run?"),
    "local": ("/local", "Use another model"),
    "goal": ("/goal", "enter saves"),
    "find": ("/find /usr/bin", "↑ earlier"),
    "commands": ("/own-", "Own command"),
    "files": ("@module_49", "package_0/module_49.py"),
}
"""What is typed, and what shows once the content is there."""
OF_A_REQUEST = {
    "diff": ("/diff", "+def part_0"),
    "undo": ("/undo", "-def part_0"),
    "claims": ("/claims", "▸ "),
    "children": ("/children", "Talk to"),
}
WATCHED_COCKPIT = """
import asyncio, os, time
from me.app.cli import cockpit
run, log = asyncio.Handle._run, open(os.environ["HOLDS"], "a", buffering=1)
def timed(handle):
    start = time.thread_time()
    run(handle)
    if (held := time.thread_time() - start) > 0.005:
        print(held * 1e3, file=log)
asyncio.Handle._run = timed
cockpit()
"""
"""Notes the CPU time of each callback that holds the event loop."""
MCP_SERVER = """
import json, sys
parts = range(int(sys.argv[1]))
tools = [{"name": f"do_{n}", "description": f"Does part {n}.", "inputSchema": {"type": "object"}} for n in parts]
about = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "big", "version": "1"}}
for asked in map(json.loads, sys.stdin):
    result = {"initialize": about, "tools/list": {"tools": tools}}.get(asked["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def screens(setup: Setup, scale: int, names: tuple[str, ...]) -> Iterator[Figure]:
    many = {name: range(count * scale) for name, count in USUAL.items()}
    with fresh_rig(setup) as rig:
        live_in(rig, scale)
        agent = Home(rig.home / ".me").find_or_create(rig.project)
        _furnish_home(rig, agent, many)
        _furnish_toolkits(agent, many)
        holds = rig.home / "holds"
        with rig.start([sys.executable, "-c", WATCHED_COCKPIT, *rig.flags, "--continue"], HOLDS=str(holds)) as person:
            person.see(PLACEHOLDER)
            for table in (OF_THE_PAST, OF_A_REQUEST):
                chosen = [name for name in table if name in names or not names]
                if chosen and table is OF_A_REQUEST:
                    _make_request(rig, person, many)
                settle(person)
                yield from (_open(person, *table[name], holds) for name in chosen)


def _open(person: Person, typed: str, sign: str, holds: Path) -> Figure:
    """The last key is timed: the enter after a command, or the letter that has completions offered."""
    process, completes = psutil.Process(person.process.pid), typed.startswith(("@", "/own"))
    if not completes:
        person.type(f"{typed} ")  # the blank closes the completions
        person.wait_for(lambda: PLACEHOLDER not in person.text)
        watch(person, 0.5)
    holds.write_text("")
    cpu, shown = cpu_seconds(process), person.text.count(sign)
    person.type(typed if completes else "\n")
    taken = time_until(person, lambda text: sign in text and text.count(sign) != shown)
    watch(person, 0.3)
    cpu, held = cpu_seconds(process) - cpu, max(map(float, holds.read_text().split()), default=0)
    person.press("ctrl+c" if completes else "escape")
    person.wait_for(lambda: PLACEHOLDER in person.text and "esc c" not in person.text)
    watch(person, 0.3)
    return Figure(f"`{typed}`", taken, "ms", TARGET, f"CPU {cpu * 1e3:.0f} ms, at most {held:.0f} ms at a stretch")


def _furnish_home(rig: Rig, agent: AgentDirectory, many: dict[str, range]) -> None:
    write(rig.project, {f"package_{n // 100}/module_{n}.py": "" for n in many["files"]})
    big = {"command": sys.executable, "args": ["-c", MCP_SERVER, str(len(many["tools"]))]}
    write(rig.home / ".me", {"mcp_registry.json": json.dumps({"mcpServers": {"big": big}})})
    rig.run_to_end(BIN / "me", "mcp", "list", "--check")
    servers = {f"server-{n}": {"command": "true"} for n in many["servers"]}
    write(rig.project, {".mcp.json": json.dumps({"mcpServers": servers})})
    write(rig.home / ".me", {f"themes/own-{n}.json": '{"extends": "void"}' for n in many["themes"]})
    write(rig.home / ".me", {f"commands/own-{n}.md": f"Own command {n}." for n in many["commands"]})
    write_lines(agent.path / "prompts.jsonl", [{"text": f"Mend part {n}."} for n in many["prompts"]])
    (folder := Folder(agent.path)).furnish()
    pattern = next(folder.pipelines.glob("situation-summary.*"))
    for n in many["daemons"]:
        shutil.copy(pattern, pattern.with_stem(f"summary-{n}"))
    (file,) = agent.conversations.glob("*.jsonl")
    opening, *entries = read_lines(file)
    file.rename(file.with_stem(f"{len(many['conversations']) + 1:04d}"))
    for n in many["conversations"]:
        write_lines(file.with_stem(f"{n + 1:04d}"), [opening | {"first_step": -n}, *entries[:200]])
    # The copied steps share their records, so each of them has this intervention.
    agent.steps.add_event(agent.steps.last(), to_json(Notice("supervisor", "Look again.", evidence="The same, twice.")))


def _furnish_toolkits(agent: AgentDirectory, many: dict[str, range]) -> None:
    ledger = Ledger(agent.path, str)
    ledger.choices.update(lambda it: it.topics.update(topic=Topic()))
    ledger.sightings.add(sightings(len(many["reports"])))
    asyncio.run(simulate(agent.path, 0, len(many["forecasts"])))
    rows = "".join(f"Given{n} Family{n},person{n}@example.com\n" for n in many["records"])
    (people := agent.path.parent.parent / "people.csv").write_text(f"name,email\n{rows}")
    asyncio.run(Ontology(agent.path, str).change("ingest", path=str(people), source=""))
    citation = Citation(quote="return total", child="scout", step=1, call="read sums.py", excerpt=function(1))
    findings = [Finding(claim=f"Part {n} adds up.", evidence=[citation]) for n in many["findings"]]
    parts = [Outcome(task="Read the parts.", criteria=["They add up."], findings=findings)] * 6
    Reports(agent.path).add(Report(question="Do they add up?", parts=parts))


def _make_request(rig: Rig, person: Person, many: dict[str, range]) -> None:
    """One that changes many long files, has children, and claims much."""
    (rig.project / "pattern").write_text("".join(map(function, range(400))))
    settle(person)
    claims = " ".join(f"The file copy_{n}.py has 2000 lines." for n in many["findings"])
    copying = run(f"for n in $(seq 0 {many['changed'][-1]}); do cp pattern copy_$n.py; done; wc -l copy_*.py")
    replies = [use("spawn_child_agent", name=f"c{n}", task="Be a child.") for n in many["children"]]
    replies = [it for spawn in replies for it in (spawn, use("wait_for_children"))] + [copying]

    def reply(request) -> object:
        is_childs = "Be a child." in json.dumps(request.body["messages"][0]) and len(request.body["messages"]) == 1
        return "I was." if is_childs else replies.pop(0) if replies else claims

    rig.model.will(*[reply] * 1_000)
    person.type(f"{TASK}\n")
    person.wait_for(lambda: not replies and "f7 diff" in person.text, 300)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*OF_THE_PAST, *OF_A_REQUEST]))
@click.option("--scale", type=click.IntRange(min=1), default=10, show_default=True, help="Times the usual content.")
def main(names: tuple[str, ...], scale: int) -> None:
    """Time the first opening of each screen, which includes importing it."""
    print(f"{hardware()}, load {psutil.getloadavg()[0]:.1f}\n\n{HEADING}")
    for figure in screens(Setup("default", 0, Path()), scale, names):
        print(figure.row(), flush=True)


if __name__ == "__main__":
    main()
