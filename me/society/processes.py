"""Runs a program that has no terminal, for an own tool or a standing order."""

import asyncio
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

ENDING_SECONDS = 3
CHUNK = 1 << 16


async def run_process(
    argv: list[str], env: dict[str, str], cwd: Path, seconds: float, take: Callable[[bytes], bool], given: bytes = b""
) -> int | None:
    """Its status, or None if it had to be stopped. `take` gets the output, and says whether it wants more."""
    process = await asyncio.create_subprocess_exec(
        *argv, stdin=PIPE if given else DEVNULL, stdout=PIPE, stderr=STDOUT, env=env, cwd=cwd, start_new_session=True
    )
    assert process.stdout
    try:
        async with asyncio.timeout(seconds):
            if process.stdin:
                process.stdin.write(given)
                process.stdin.close()
            while chunk := await process.stdout.read(CHUNK):
                if not take(chunk):
                    return None
            return await process.wait()
    except TimeoutError:
        return None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError, TimeoutError):
                process.terminate()
                async with asyncio.timeout(ENDING_SECONDS):
                    while chunk := await process.stdout.read(CHUNK):
                        take(chunk)
                    await process.wait()
