"""From a type annotation's syntax to a JSON schema."""

import ast
import json
from typing import Any

PLAIN = {"str": "string", "Path": "string", "int": "integer", "float": "number", "bool": "boolean"}
ARRAYS = {"list", "List", "Sequence", "Iterable", "tuple", "Tuple"}
OBJECTS = {"dict", "Dict", "Mapping"}


def schema_of(node: ast.expr | None) -> dict[str, Any]:
    """Raises SyntaxError for a type that JSON cannot carry."""
    if node is None:
        return {}
    name, inner = _parts(node)
    match node:
        case ast.Constant(None):
            return {"type": "null"}
        case ast.Constant(str() as quoted):
            try:
                return schema_of(ast.parse(quoted, mode="eval").body)
            except SyntaxError as error:
                error.lineno = node.lineno
                raise
        case ast.BinOp(left, ast.BitOr(), right):
            return _any_of([left, right])
    if name in PLAIN:
        return {"type": PLAIN[name]}
    if name in ARRAYS:
        items = _any_of([it for it in inner if not (isinstance(it, ast.Constant) and it.value is ...)])
        return {"type": "array", "items": items}
    if name in OBJECTS:
        return {"type": "object", "additionalProperties": _any_of(inner[1:])}
    if name in ("Any", "object", "Optional", "Union"):
        return _any_of(inner)
    if name == "Literal" and inner:
        return {"enum": [literal(it) for it in inner]}
    if name == "Annotated" and inner:
        notes = [
            *inner[1:],
            *(it.value for it in ast.walk(node) if isinstance(it, ast.keyword) and it.arg == "description"),
        ]
        told = " ".join(note for note in map(literal, notes) if isinstance(note, str))
        return schema_of(inner[0]) | ({"description": told} if told else {})
    raise SyntaxError(
        f"a tool cannot take {ast.unparse(node)}. Use str, int, float, bool, Path, list, dict or Literal, "
        "or start the function's name with _ if it is no tool",
        ("", node.lineno, 0, ""),
    )


def names_a_path(node: ast.expr | None) -> bool:
    return node is not None and any(_parts(it)[0] == "Path" for it in ast.walk(node))


def literal(node: ast.expr) -> Any:
    """Its value as JSON has it, or None if it has none before it runs."""
    try:
        return json.loads(json.dumps(ast.literal_eval(node), allow_nan=False))
    except (ValueError, TypeError):
        return None


def _parts(node: ast.AST) -> tuple[str, list[ast.expr]]:
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name, []
        case ast.Subscript(owner, inner):
            return _parts(owner)[0], inner.elts if isinstance(inner, ast.Tuple) else [inner]
    return "", []


def _any_of(nodes: list[ast.expr]) -> dict[str, Any]:
    """None is left out: an argument that is null is not passed."""
    schemas = [schema for schema in map(schema_of, nodes) if schema != {"type": "null"}]
    return {"anyOf": schemas} if len(schemas) > 1 else schemas[0] if schemas else {}
