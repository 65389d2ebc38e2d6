"""Getting local models ready, for `me model` and the cockpit. All but `runtime_installed` block."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from me.cortex.local.checks import check_gguf, runtime_installed
from me.cortex.local.install import install_runtime
from me.store.home import Home
from me.store.spawning import plain_environment, python

__all__ = ["DEFAULT", "MODELS", "describe_device", "install_runtime", "pull", "runtime_installed", "use"]

MODELS = "models"
PROBE_SECONDS = 60


@dataclass(frozen=True)
class Offer:
    name: str
    size: str
    licence: str
    spec: str

    def __str__(self) -> str:
        return f"{self.name} ({self.size}, {self.licence})"


DEFAULT = Offer(
    "Qwen2.5 1.5B Instruct", "1.1 GB", "Apache 2.0", "Qwen/Qwen2.5-1.5B-Instruct-GGUF:qwen2.5-1.5b-instruct-q4_k_m.gguf"
)


def pull(home: Path, spec: str | None, report: Callable[[str], None]) -> Path:
    """Fetch a model and make it the local one. An exception from `report` ends the download, which can be resumed."""
    from me.cortex.local.hub import fetch

    Home(home).settings.checked()  # better found now than after a gigabyte
    model = fetch(home / MODELS, spec or DEFAULT.spec, report)
    use(home, model)
    return model


def use(home: Path, model: Path | None) -> None:
    if model:
        check_gguf(model)
    Home(home).settings.update(lambda settings: setattr(settings, "local_model", model and str(model)))


def describe_device() -> str:
    """What a model would run on. It is asked of another process, since a build for another machine can abort."""
    if not runtime_installed():
        return "none: llama-cpp-python is not installed (`me model setup`)"
    try:
        probe = python("me.cortex.local.helper.device")
        found = subprocess.check_output(
            probe, env=plain_environment(), stderr=subprocess.DEVNULL, text=True, timeout=PROBE_SECONDS
        )
    except subprocess.SubprocessError:
        return "none: llama-cpp-python does not load (`me model setup --rebuild`)"
    return found.strip()
