"""The command and the environment for a Python process of our own."""

import os
import re
import sys

PASSED_ON = re.compile(
    r"PATH|HOME|LANG|LC_\w+|TZ|TMPDIR|PYTHON(?:PATH|HOME|USERBASE)|LD_LIBRARY_PATH|XDG_CACHE_HOME|SSL_CERT_(?:FILE|DIR)"
    r"|HF_(?:HOME|ENDPOINT|HUB_(?:CACHE|OFFLINE|DISABLE_XET|\w+_TIMEOUT))|(?i:(?:https?|all|no)_proxy)"
    r"|(?:CUDA|HIP|ROCR)_VISIBLE_DEVICES|GGML_\w+|LLAMA_CPP_LIB_PATH"
)


def python(module: str) -> list[str]:
    """-P keeps the current directory off the import path."""
    return [sys.executable, "-P", "-m", module]


def plain_environment() -> dict[str, str]:
    """What a download and a GPU need, and no secret: not even a proxy's password."""
    return {
        name: value
        for name, value in os.environ.items()
        if PASSED_ON.fullmatch(name) and not re.search(r"(?:^|//)[^/]*@", value)
    }
