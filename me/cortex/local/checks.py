"""Whether a local model can run at all."""

import importlib.util
from pathlib import Path

from me.errors import Problem

ANOTHER_MODEL = "`me model pull` fetches a model that works, and `me model use PATH` picks one of yours."


def runtime_installed() -> bool:
    return importlib.util.find_spec("llama_cpp") is not None


def check_gguf(path: Path) -> None:
    try:
        if not path.is_file():
            raise Problem(f"The local model {path} is not a file. {ANOTHER_MODEL}")
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise Problem(f"{path} is not a GGUF model. {ANOTHER_MODEL}")
    except OSError as error:
        raise Problem(f"The local model {path} cannot be read: {error.strerror}. {ANOTHER_MODEL}") from None
