"""A server's tools as it last listed them, kept so that it need not run until one is called."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

from pydantic import BaseModel, ConfigDict, ValidationError

from me.boundary.secrets import Masker
from me.society.mcp.registry import WORKSPACE, Entry
from me.store.files import private_folder, write_atomically

MOST_TOOLS = 2_000
LONGEST_DESCRIPTION = 2_000
LARGEST_SCHEMA = 20_000
READY, UNAPPROVED, SET_ASIDE = "ready", "not approved", "set aside"


class Offer(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    description: str
    input_schema: dict[str, Any]
    says_it_reads: bool
    """The server's own word that the tool changes nothing, and does not deal with the world at large."""


class Row(TypedDict):
    """A server as the operator sees it."""

    name: str
    source: str
    target: str
    state: str
    tools: list[str] | None
    problem: str


def row_of(entry: Entry, state: str, offers: list[Offer] | None, masker: Masker, problem: str = "") -> Row:
    entry.teach_secrets(masker)
    target, tools = masker.mask(entry.target), None if offers is None else [it.name for it in offers]
    return Row(name=entry.name, source=entry.source, target=target, state=state, tools=tools, problem=problem)


def tool_name(server: str, tool: str) -> str:
    return f"mcp__{server}__{tool}"


def bounded(schema: dict[str, Any]) -> dict[str, Any]:
    """Of a huge schema the top level is kept. The server checks the rest."""
    if len(json.dumps(schema)) <= LARGEST_SCHEMA:
        return {key: value for key, value in schema.items() if key != "$schema"}
    properties = schema.get("properties")
    named = list(properties.items())[:100] if isinstance(properties, dict) else []
    kept = {
        name[:64]: {key: str(it[key])[:120] for key in ("type", "description") if isinstance(it, dict) and key in it}
        for name, it in named
    }
    required = schema.get("required")
    return {
        "type": "object",
        "properties": kept,
        "required": [it for it in kept if isinstance(required, list) and it in required],
    }


def recall(folder: Path, entry: Entry) -> list[Offer] | None:
    """Blocks."""
    with suppress(OSError, ValueError, TypeError, ValidationError):
        return [Offer.model_validate(it) for it in json.loads(_file(folder, entry).read_bytes())]
    return None


def keep(folder: Path, entry: Entry, offers: list[Offer]) -> None:
    """Blocks."""
    with suppress(OSError):  # it is listed again at the next need
        write_atomically(_file(private_folder(folder), entry), json.dumps([it.model_dump() for it in offers]).encode())


def _file(folder: Path, entry: Entry) -> Path:
    everywhere = entry.source == "user" and WORKSPACE not in entry.exactly
    key = hashlib.sha256(json.dumps([entry.id, everywhere or str(entry.workspace)]).encode()).hexdigest()[:24]
    return folder / f"{key}.json"
