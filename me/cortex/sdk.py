"""The `anthropic` package, with each of its modules loaded only when a name in it is asked for.

Its `__init__` files import 3,800 modules, mostly types and clients that we never use. The client needs 1,200.
"""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import TYPE_CHECKING, Any

INDEXES = re.compile(r"anthropic(\.types(\.\w+)*)?")
"""The packages whose `__init__` does nothing that we need but gather names."""
IMPORTS = re.compile(r"^from (\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


class OnDemand(SourceFileLoader):
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if INDEXES.fullmatch(name) else None
        if spec and spec.origin and spec.submodule_search_locations:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        imports = IMPORTS.findall(self.get_source(self.name) or "")
        homes = {name: home for home, names in imports for name in re.findall(r"\w+", names)}

        def fetch(name: str) -> Any:
            if name in homes:
                return getattr(import_module(homes[name], self.name), name)
            if PathFinder.find_spec(f"{self.name}.{name}", module.__path__):
                return import_module(f".{name}", self.name)
            del module.__getattr__  # a name that this reading missed
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = fetch


def _import_client() -> ModuleType:
    sys.meta_path.insert(0, OnDemand)
    # The SDK loads this optional transport, 8 MB of it, wherever it is installed, and Chroma installs it.
    hidden = sys.modules.setdefault("aiohttp", None) is None  # type: ignore[arg-type]
    package = import_module("anthropic")
    _ = package.AsyncAnthropic
    if hidden:
        del sys.modules["aiohttp"]
    return package


if TYPE_CHECKING:
    import anthropic as anthropic
else:
    anthropic = _import_client()
