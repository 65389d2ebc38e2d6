"""From a YAML file to its definition, or to its fault with the line."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from me.scaffold.handbook.catalogue import SHIPPED, Entry, Keys
from me.scaffold.handbook.definitions import Definition, Misfit

MAX_BYTES = 64 << 10


@lru_cache(maxsize=512)
def read(path: Path, schema: type[Definition], size: int, changed_at: int) -> Entry[Any]:
    lines: dict[Keys, int] = {}
    if size > MAX_BYTES:
        return Entry(path, problem=f"{path} is over {MAX_BYTES >> 10} KB. Split it.")
    try:
        node = yaml.compose(path.read_bytes(), _loader_for(path))
        return Entry(path, schema.model_validate(_plain(node, (), lines) if node else {}), lines=lines)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"{path}, line {line}: {error.problem}. Mend the YAML."
    except (yaml.YAMLError, RecursionError):
        problem = f"{path} is not YAML text. Save it as UTF-8."
    except OSError as error:
        problem = f"{path} cannot be read: {error.strerror}."
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and is the more useful to hear of.
        first = max(error.errors(), key=lambda it: it["type"] == "extra_forbidden")
        cause = first.get("ctx", {}).get("error")
        keys = (*first["loc"], *(cause.keys if isinstance(cause, Misfit) else ()))
        what = {"extra_forbidden": "no such key is known", "model_type": "this takes lines of `key: value`"}
        where = Entry[Definition](path, lines=lines).place(*keys)
        problem = (
            f"{where}: {'.'.join(map(str, keys)) or 'the file'}: {cause or what.get(first['type'], first['msg'])}."
        )
    return Entry(path, problem=problem)


def _loader_for(path: Path) -> Any:
    """libyaml is ten times quicker, but it follows aliases, and deep nesting crashes it."""
    if yaml.__with_libyaml__ and path.is_relative_to(SHIPPED):
        return yaml.CBaseLoader
    from me.memory.notes import PlainLoader

    return PlainLoader


def _plain(node: yaml.Node, keys: Keys, lines: dict[Keys, int]) -> object:
    """The node's value. Notes the line of each key on the way."""
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*keys, n), lines) for n, item in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return node.value
    values: dict[str, object] = {}
    for key, value in node.value:
        name = str(key.value)
        if name in values:
            raise yaml.MarkedYAMLError(problem=f"{name} is given twice", problem_mark=key.start_mark)
        lines[(*keys, name)] = key.start_mark.line + 1
        values[name] = _plain(value, (*keys, name), lines)
    return values
