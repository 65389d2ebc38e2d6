"""Calls one tool, inside the sandbox. It is passed to `python -c`, and all that it needs comes on its input."""

import json
import linecache
import sys
import traceback
import types
from pathlib import Path
from typing import Any


def _as_paths(value: Any) -> Any:
    return (
        [_as_paths(it) for it in value] if isinstance(value, list) else Path(value) if isinstance(value, str) else value
    )


def _call(file: str, source: str, name: str, arguments: dict[str, Any], paths: list[str]) -> None:
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    module = sys.modules["tool"] = types.ModuleType("tool")
    module.__file__ = file
    try:
        exec(compile(source, file, "exec"), vars(module))
        value = getattr(module, name)(**{key: _as_paths(it) if key in paths else it for key, it in arguments.items()})
        if isinstance(value, types.CoroutineType):
            import asyncio

            value = asyncio.run(value)
        if isinstance(value, types.GeneratorType | set):
            value = list(value)
        if value is not None:
            print(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))
    except Exception as error:
        frames = [it for it in traceback.extract_tb(error.__traceback__) if it.filename == file]
        lines = [f"{file}, line {it.lineno}, in {it.name}: {it.line}\n" for it in frames[-5:]]
        sys.exit("".join([*lines, *traceback.format_exception_only(error)]).rstrip())


if __name__ == "__main__":
    _call(**json.load(sys.stdin))
