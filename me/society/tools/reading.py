"""From a file of Python to its tools, by its syntax tree alone."""

import ast
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.society.tools.annotations import literal, names_a_path, schema_of

LARGEST_FILE = 60_000
LONGEST_DESCRIPTION = 2_000
DEFAULT_SECONDS, MOST_SECONDS = 60, 3_600
Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Definition:
    name: str
    description: str
    schema: dict[str, Any]
    defaults: dict[str, Any]
    paths: tuple[str, ...]
    """The parameters that take a `Path`."""
    seconds: float
    path: Path
    line: int
    source: str
    """The file with its other tools blanked out, so that a call is not judged by what it never runs."""


def read_tools(path: Path, text: str) -> list[Definition]:
    """Blocks. Raises a Problem that gives the file and the line."""
    if len(text) > LARGEST_FILE:
        raise Problem(f"{path} has over {LARGEST_FILE:,} characters. Split it.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            compile(tree, str(path), "exec", dont_inherit=True)  # finds what parsing lets pass, and runs nothing
        public = {it.name: it for it in tree.body if isinstance(it, Function) and not it.name.startswith("_")}
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        spare = [it for it in public.values() if it.name not in used and not it.decorator_list]
        return [
            _define(function, path, _without(text, [it for it in spare if it is not function]), _seconds(tree))
            for function in public.values()
        ]
    except SyntaxError as error:
        raise Problem(f"{path}, line {error.lineno or 1}: {error.msg}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise Problem(f"{path}, line 1: it is not Python text, or is nested too deeply.") from None


def _define(function: Function, path: Path, source: str, seconds: float) -> Definition:
    import docstring_parser

    signature = function.args
    if signature.posonlyargs or signature.vararg:
        raise _fault(function, f"{function.name} must take its arguments by name")
    if function.name.startswith("mcp__"):
        raise _fault(function, "names that start with mcp__ are kept for MCP servers' tools")
    docstring = docstring_parser.parse(ast.get_docstring(function) or "")
    told = {it.arg_name: " ".join(it.description.split()) for it in docstring.params if it.description}
    parameters = [*signature.args, *signature.kwonlyargs]
    given = [*[None] * (len(signature.args) - len(signature.defaults)), *signature.defaults, *signature.kw_defaults]
    properties, defaults, required = {}, {}, []
    for parameter, default in zip(parameters, given, strict=True):
        properties[parameter.arg] = schema = schema_of(parameter.annotation)
        if parameter.arg in told:
            schema["description"] = told[parameter.arg]
        if default is None:
            required.append(parameter.arg)
        elif (value := literal(default)) is not None:
            defaults[parameter.arg] = schema["default"] = value
    description = " ".join((docstring.description or function.name.replace("_", " ")).split())
    return Definition(
        function.name,
        description[:LONGEST_DESCRIPTION],
        {
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": bool(signature.kwarg),
        },
        defaults,
        tuple(it.arg for it in parameters if names_a_path(it.annotation)),
        seconds,
        path,
        function.lineno,
        source,
    )


def _seconds(tree: ast.Module) -> float:
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name("TIMEOUT")], value) | ast.AnnAssign(ast.Name("TIMEOUT"), _, ast.expr() as value):
                if isinstance(seconds := literal(value), int | float) and 0 < seconds <= MOST_SECONDS:
                    return seconds
                raise _fault(node, f"TIMEOUT is the tools' time limit, a plain number of seconds up to {MOST_SECONDS}")
    return DEFAULT_SECONDS


def _without(text: str, functions: list[Function]) -> str:
    """Every line keeps its number."""
    gone = {line for it in functions for line in range(it.lineno, (it.end_lineno or it.lineno) + 1)}
    return "\n".join("" if number in gone else line for number, line in enumerate(text.split("\n"), 1))


def _fault(node: ast.stmt, what: str) -> SyntaxError:
    return SyntaxError(what, ("", node.lineno, 0, ""))
