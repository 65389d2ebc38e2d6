"""The MCP project's reference servers, pinned and installed once, apart from our own environment.

`python -m tests.support.mcp_servers` installs them ahead of the tests.
"""

import os
import subprocess
import sys
import zlib
from pathlib import Path

from me.store.files import folder_lock

PYPI = ("mcp-server-time==2026.10.19", "mcp-server-git==2026.10.19")
NPM = ("@modelcontextprotocol/server-everything@2026.8.31", "@modelcontextprotocol/server-filesystem@2026.8.31")
# Taken on import, before a test has replaced HOME, where the installers keep their settings.
OPERATORS = dict(os.environ)
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "me-tui", "mcp-servers")


def installed(pins, commands):
    folder = CACHE / f"{zlib.crc32(' '.join(pins).encode()):08x}"
    with folder_lock(folder):
        if not (folder / "whole").exists():
            for command in commands(folder):
                subprocess.run(command, env=OPERATORS, check=True, stdout=subprocess.DEVNULL)
            (folder / "whole").touch()
    return folder


def from_pypi(pins=PYPI):
    """The folder that holds their programs."""

    def commands(folder):
        return [sys.executable, "-m", "venv", folder], [folder / "bin/pip", "install", "-q", *pins]

    return installed(pins, commands) / "bin"


def from_npm(pins=NPM):
    def commands(folder):
        return [["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", *pins]]

    return installed(pins, commands) / "node_modules/.bin"


if __name__ == "__main__":
    print(from_pypi(), from_npm(), sep="\n")
