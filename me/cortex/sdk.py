"""The `anthropic` package, with only its client loaded until more is asked of it.

A plain import also loads the cloud clients and every resource, which we never use: 1,500 modules and 24 MB.
"""

import importlib
import sys
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

HOMES = {
    "AsyncAnthropic": "anthropic._client",
    "DefaultAsyncHttpxClient": "anthropic._base_client",
    "AsyncStream": "anthropic._streaming",
    "APIConnectionError": "anthropic._exceptions",
    "APIStatusError": "anthropic._exceptions",
}


def _import_lightly() -> ModuleType:
    """Any other name, or one that a later SDK has moved, runs the package's `__init__` after all."""
    if "anthropic" in sys.modules or not (spec := find_spec("anthropic")) or not (loader := spec.loader):
        return importlib.import_module("anthropic")
    package = sys.modules["anthropic"] = module_from_spec(spec)

    def load_the_rest(name: str) -> Any:
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, name)

    # The SDK loads this optional transport, 8 MB of it, wherever it is installed, and Chroma installs it.
    hidden = sys.modules.setdefault("aiohttp", None) is None  # type: ignore[arg-type]
    for name, home in HOMES.items():
        with suppress(ImportError, AttributeError):
            setattr(package, name, getattr(importlib.import_module(home), name))
    if hidden:
        del sys.modules["aiohttp"]
    vars(package)["__getattr__"] = load_the_rest
    return package


if TYPE_CHECKING:
    import anthropic as anthropic
else:
    anthropic = _import_lightly()
