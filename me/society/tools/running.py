"""One call of an own tool: checked, put to the boundary, and run in a process of its own."""

import asyncio
import json
import keyword
import re
import sys
from pathlib import Path
from typing import Any

from me.boundary.clearance import Clearance
from me.boundary.code import runs_code
from me.boundary.sandbox import tethered
from me.errors import Problem
from me.kernel.actions import Action, Result
from me.society.processes import run_process
from me.society.tools.reading import Definition
from me.text import one_line

MOST_BYTES = 1 << 20
"""A tool that prints more is stopped. The model gets the start and the end of what was kept."""


async def plan_call(tool: Definition, clearance: Clearance, workspace: Path, given: dict[str, Any]) -> Action:
    arguments = await asyncio.to_thread(_checked, tool, given)
    # The judge follows arguments into a plain function only.
    source = re.sub(r"(?m)^async\s+(?=def )", "", tool.source)
    spelled = ", ".join(f"{name}={value!r}" for name, value in (tool.defaults | arguments).items())
    effect = runs_code(f"Run the agent's tool {tool.name}?", f"{source.strip()}\n\n{tool.name}({spelled})")
    job = {
        "file": str(tool.path),
        "source": tool.source,
        "name": tool.name,
        "arguments": arguments,
        "paths": tool.paths,
    }

    def command() -> tuple[list[str], dict[str, str]]:
        runner = Path(__file__).with_name("runner.py").read_text()
        return clearance.widened([sys.executable, "-I", "-u", "-X", "utf8", "-c", runner], effect.grants)

    async def perform() -> Result:
        argv, env = await asyncio.to_thread(command)
        return await _run(tool, tethered(argv), env, workspace, json.dumps(job).encode())

    return Action(effect, perform)


def _checked(tool: Definition, given: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]

    arguments = {name: value for name, value in given.items() if value is not None}
    nulls = dict.fromkeys(name for name in tool.schema["required"] if name in given and name not in arguments)
    schema = tool.schema | {"required": [name for name in tool.schema["required"] if name not in nulls]}
    faults = [
        one_line(": ".join([*map(str, error.path), error.message]), 200)
        for error in Draft202012Validator(schema).iter_errors(arguments)
    ]
    faults += [
        f"{one_line(name)!r} cannot name an argument"
        for name in arguments
        if not name.isidentifier() or keyword.iskeyword(name)
    ]
    if faults:
        takes = ", ".join(tool.schema["properties"]) or "no arguments"
        raise Problem(f"Not run. {'; '.join(faults[:5])}. {tool.name} takes {takes}.")
    return arguments | nulls


async def _run(tool: Definition, argv: list[str], env: dict[str, str], cwd: Path, job: bytes) -> Result:
    output, stopped = bytearray(), ""

    def take(chunk: bytes) -> bool:
        if len(output) <= MOST_BYTES:
            output.extend(chunk)
        return len(output) <= MOST_BYTES

    status = await run_process(argv, env, cwd, tool.seconds, take, job)
    if len(output) > MOST_BYTES:
        stopped = "it printed over 1 MB. Have it write a file, or sum up"
        del output[output.rfind(b"\n", MOST_BYTES // 2) + 1 or MOST_BYTES :]  # half a secret is not masked
    elif status is None:
        stopped = f"it took over {tool.seconds:g} s. TIMEOUT = SECONDS in its file gives it longer"
    text = output.decode(errors="replace").rstrip()
    if stopped:
        return Result(f"{text}\n[{tool.path}, line {tool.line}: stopped, as {stopped}.]".lstrip(), True, "stopped")
    if status:
        return Result(text or f"{tool.path}: {tool.name} ended with status {status}.", True, "failed")
    return Result(text or "Done. It returned nothing.", summary="done")
