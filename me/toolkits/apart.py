"""One job in a process of its own, which holds up nothing here, and gives its memory back when it ends.

The process reads a line of JSON with its arguments, and answers with `{"done"}` or `{"problem"}`. Before that it may
write `{"mask"}` lines and read each back masked, so that the agent's secrets need not be handed over.
"""

import json
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from me.errors import Problem, describe
from me.store.spawning import plain_environment, python


async def run_apart(module: str, arguments: Mapping[str, object], censor: Callable[[str], str] = str) -> Any:
    """The module calls `serve`. Cancelling ends its process."""
    import asyncio  # not above, where the job would pay for it too

    worker = await asyncio.create_subprocess_exec(
        *python(module),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        cwd="/",
        env=plain_environment() | {"OPENBLAS_NUM_THREADS": "1", "PYDANTIC_DISABLE_PLUGINS": "1"},
        limit=sys.maxsize,
    )
    assert worker.stdin and worker.stdout
    message: object = arguments
    try:
        while True:
            worker.stdin.write(json.dumps(message).encode() + b"\n")
            match await asyncio.to_thread(json.loads, await worker.stdout.readline() or "null"):
                case {"mask": str(text)}:
                    message = await asyncio.to_thread(censor, text)
                case {"done": result}:
                    return result
                case {"problem": str(text)}:
                    raise Problem(text)
                case _:
                    raise Problem("The work ended early, perhaps for lack of memory. Try it on less.")
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.wait()


def serve(job: Callable[..., object]) -> None:
    try:
        answer = {"done": job(**json.loads(input()))}
    except Exception as error:
        answer = {"problem": describe(error)}
    print(json.dumps(answer), flush=True)


def masked(text: str) -> str:
    """For a job that is being served."""
    print(json.dumps({"mask": text}), flush=True)
    return str(json.loads(input()))
