"""Builds an agent's parts, and holds the one ordered list of its faculties."""

from importlib import import_module

from me.anatomy.core import Core
from me.kernel.faculty import Faculty

SYSTEMS = [
    "body",
    "heritage",
    "extensions",
    "society",
    "orders",
    "toolkits",
    "boundary",
    "memory",
    "comprehension",
    "guidance",
    "supervision",
    "unconscious",
    "senses",
    "history",
]
"""Files of this folder, each with a `build(core)` that gives its faculties. Hooks run in this order."""


def faculties(core: Core) -> list[Faculty]:
    return [faculty for system in SYSTEMS for faculty in import_module(f"{__name__}.{system}").build(core)]
