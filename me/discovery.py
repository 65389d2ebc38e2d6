"""Finds what the files of a package define, so that adding one of a kind takes no line elsewhere."""

import importlib
import pkgutil
from collections.abc import Iterator
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def modules_in(package: str) -> Iterator[ModuleType]:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        yield importlib.import_module(f"{package}.{module.name}")


def subclasses_in(package: str, base: type[T]) -> list[type[T]]:
    """Those that state a `rank`, the lowest first."""
    found = {
        kind: kind.__dict__["rank"]
        for module in modules_in(package)
        for kind in vars(module).values()
        if isinstance(kind, type) and base in kind.__mro__ and "rank" in kind.__dict__
    }
    return sorted(found, key=found.__getitem__)
