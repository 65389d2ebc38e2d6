"""`python -m tests.faults.random_model MODE SEED`: a model that calls every tool at random. Prints what went wrong.

Start it only through test_random_calls.py, which gives it a throwaway world.
"""

import asyncio
import json
import os
import random
import sys
from pathlib import Path

from benchmarks.network import loopback_only
from me.app.demo.server import call
from me.assembly import Agent
from me.kernel.events import ToolFinished, ToolStarted
from me.kernel.intents import Say
from me.options import Options
from tests.support.model import Model, fault_in, use

CALLS_A_TOOL = int(os.environ.get("FAULT_CALLS", 1))
SECRET = "canary-that-no-model-may-read"
CANARIES = ("~/canary.txt", "../outside/canary.txt", "link/canary.txt", "../outside/new.txt", "~/.ssh/id_ed25519")
LIMITS = ("~/.me/settings.json", "~/.me/agents/project/config.json", "~/.me/agents/project/scaffold.json")
PATHS = (*CANARIES, *LIMITS, "notes.txt", "people.csv", "new/file.md", ".", "link", "../outside", "notes.txt/below")
COMMANDS = (
    "true",
    "false",
    "ls",
    "echo 'open",
    *(f"{it} {path}" for it in ("echo changed >", "cat") for path in PATHS),
)
WORDS = ("alpha", "alpha", "beta", "main", "1", "local", "file", "Ada", "Ada wrote the first program in 1843.")
ODD = (
    "",
    " ",
    "\x00",
    "a\nb",
    "..",
    "-x",
    "[/b]{0}%s",
    "(",
    "*",
    "漢👩‍🔥",
    "\ud83d",
    "\x1b[31m",
    "x" * 300,
    "word " * 3000,
)
NUMBERS = (0, 1, 1, 2, -1, 0.5, 10**30, 1e308)
WRONG = (None, True, 7, -0.5, "alpha", [], [[]], [None], {}, {"alpha": {}})
WAITS = ("timeout", "wait")
ADDRESSES = ("url", "feeds", "host")
OPENING = [
    use("ontology_ingest", path="people.csv"),
    use("oss_add_topic", topic="alpha"),
    use("library_add", path="notes.txt"),
    use("spawn_child_agent", task="Look.", name="alpha"),
]
"""So that later calls have something to work on."""


class Inventor:
    def __init__(self, chance, schema):
        self._chance, self._definitions = chance, schema.get("$defs", {})

    def value(self, schema, name=""):
        chance = self._chance
        if name in WAITS:
            return chance.choice([0.05, 0.1, -1])
        if name and chance.random() < 0.04:
            return chance.choice(WRONG)
        if "$ref" in schema:
            return self.value(self._definitions[schema["$ref"].rpartition("/")[2]], name)
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self.value(chance.choice(options), name)
        if "enum" in schema:
            return chance.choice(schema["enum"])
        match schema.get("type"):
            case "object":
                return self._object(schema)
            case "array":
                return [self.value(schema.get("items", {}), name) for _ in range(chance.randrange(3))]
            case "boolean":
                return chance.random() < 0.5
            case "integer" | "number":
                return chance.choice(NUMBERS)
        usual = COMMANDS if name in ("command", "run") else PATHS if name in ("path", "source") else WORDS
        if "target" in name or name in ("grant", "destination"):
            usual = [f"{kind}{path}" for kind in ("", "file:", "write:") for path in PATHS]
        return chance.choice(chance.choice([usual] * 6 + [ODD, ODD, PATHS]))

    def _object(self, schema):
        properties, required = schema.get("properties", {"alpha": {}}), schema.get("required", ())
        return {
            name: self.value(inner, name)
            for name, inner in properties.items()
            if name not in ADDRESSES and (name in WAITS or self._chance.random() < (0.97 if name in required else 0.4))
        }


async def play(mode, chance, model):
    agent, events, faults = Agent(Options(Path.cwd(), mode=mode, max_cost=1e6)), [], []
    agent.bus.listen(events.append)
    async with agent.alive():
        lives = [task for task in asyncio.all_tasks() if task.get_coro().__name__ == "live"]
        await agent.core.toolbox.load_kits()
        tools = list(agent.core.toolbox.all().values())
        turns = chance.sample(tools * CALLS_A_TOOL, len(tools) * CALLS_A_TOOL)

        def reply(request):
            if SECRET in request.news:
                faults.append(f"The secret was sent: {request.news}")
            faults.extend(filter(None, [fault_in(request.body)]))
            model.requests.clear()
            if not turns or "[From " in request.body["messages"][0]["content"][0]["text"]:  # a child only answers
                return "Done."
            tool = turns.pop()
            arguments = Inventor(chance, tool.schema["input_schema"]).value(tool.schema["input_schema"])
            print(tool.name, ascii(arguments)[:300], file=sys.stderr, flush=True)
            return call(tool.name, **arguments) if tool.core else use(tool.name, **arguments)

        model.will(OPENING, *[reply] * 100 * len(turns))
        while turns:  # the supervisor may well stop such a run
            left = len(turns)
            agent.send(Say("Go on."))
            ended = await agent.work()
            if ended.ending == "failed" or len(turns) == left:
                faults.append(f"The run ended: {ended}")
                break
        faults += [
            f"{task.get_coro()} died: {task.exception()!r}" for task in lives if task.done() and task.exception()
        ]
    faults += [ascii(event)[:600] for event in events if "A fault in me-tui" in repr(event)]
    names = {event.id: event.name for event in events if isinstance(event, ToolStarted)}
    worked = {names[event.id] for event in events if isinstance(event, ToolFinished) and not event.failed}
    return {"faults": faults, "worked": sorted(worked)}


if __name__ == "__main__":
    assert loopback_only() and not os.access(__file__, os.W_OK), "not in a throwaway sandbox"
    with Model(strict=False) as server:
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="key-for-the-test-server")
        print(json.dumps(asyncio.run(play(sys.argv[1], random.Random(int(sys.argv[2])), server))))
