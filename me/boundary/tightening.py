"""Which changes to the files that limit an agent only tighten its limits."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from me.store.body_schemas import Embodiment, Mouth, Sensors
from me.store.document import Schema, parse
from me.store.schemas import Config, Identity, Inbox, Permissions, Settings

Allowed = Callable[[Any, Any, Any], bool]
"""From a key's old value, its new one, and all of the old file."""


def _lower(old: Any, new: Any, _: Any) -> bool:
    return new is not None and (old is None or new <= old)


def _higher(old: Any, new: Any, _: Any) -> bool:
    return bool(new >= old)


def _unless_locked(_: Any, new: Any, mouth: Any) -> bool:
    return not mouth["locked"]


RULES: dict[str, tuple[type[Schema], dict[str, Allowed]]] = {
    "identity.json": (Identity, {}),
    "inbox.json": (Inbox, {}),
    "settings.json": (Settings, {}),
    "permissions.json": (Permissions, {}),
    "config.json": (
        Config,
        {
            "permission_mode": lambda old, new, _: new == "plan",
            **dict.fromkeys(("max_cost", "max_steps", "max_minutes", "sensor_tokens"), _lower),
        },
    ),
    "embodiment.json": (
        Embodiment,
        {
            "stress": _higher,
            "frustration": _higher,
            "somatic_mode": lambda old, new, _: old == "act",
            "reflex_flags": lambda old, new, _: all(new.get(name) for name, active in old.items() if active),
        },
    ),
    "mouth.json": (Mouth, dict.fromkeys(("mode", "target", "locked"), _unless_locked)),
    "sensors.json": (
        Sensors,
        {
            "revision": lambda old, new, _: new is None,
            "sensors": lambda old, new, _: all(new.get(name) == it for name, it in old.items() if it["always_on"]),
        },
    ),
}


def loosening(path: Path, before: bytes, after: bytes) -> str | None:
    """The first key whose change is the operator's alone to make. Raises Problem if either version is invalid."""
    schema, allowed = RULES[path.name]
    old, new = (parse(schema, data, path).model_dump() for data in (before or b"{}", after))
    for key in old | new:
        if old.get(key) != new.get(key) and not (key in allowed and allowed[key](old[key], new[key], old)):
            return key
    return None
