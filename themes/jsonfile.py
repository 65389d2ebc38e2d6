"""The cockpit's own small JSON files. They are read before the first paint, so no schema library checks them."""

import difflib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from me.errors import Problem

MOST_BYTES = 64 << 10


def read_object(path: Path) -> dict[str, Any]:
    """A missing file is an empty object."""
    try:
        with path.open("rb") as file:
            return parse_object(file.read(MOST_BYTES + 1))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise Problem(f"It cannot be read: {error.strerror}.") from None


def parse_object(data: bytes) -> dict[str, Any]:
    if len(data) > MOST_BYTES:
        raise Problem(f"It is over {MOST_BYTES >> 10} KB.")
    try:
        value = json.loads(data) if data.strip() else {}
    except json.JSONDecodeError as error:
        raise Problem(f"Line {error.lineno} is not JSON: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise Problem("It is not JSON in UTF-8, or it nests too deeply.") from None
    if not isinstance(value, dict):
        raise Problem("It must be one JSON object, in { }.")
    return value


def spell_object(value: dict[str, Any]) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def nearest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    return "".join(f" Did you mean {it}?" for it in difflib.get_close_matches(name, list(known), 1))
