"""From a server's entry to what is really started or dialled."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from me.boundary.confinement import Confinement
from me.boundary.sandbox import tethered
from me.boundary.secrets import Masker, is_secret_name
from me.errors import Problem
from me.society.mcp.registry import FOLDER, VARIABLE, WORKSPACE, Entry
from me.store.files import private_folder
from me.store.spawning import plain_environment

# What npx, uvx and docker need to find their packages, beyond the plain environment.
FOR_INSTALLERS = re.compile(
    r"NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|(?i:npm_config_registry)|PIP_(INDEX_URL|CERT)|DOCKER_HOST"
    r"|UV_(INDEX_URL|DEFAULT_INDEX|NATIVE_TLS|CACHE_DIR)|XDG_(CONFIG|DATA)_HOME|(ASDF|MISE)_DATA_DIR|VOLTA_HOME|PYENV_ROOT"
)
# These would load code into the programs that set the sandbox up.
FOR_THE_LOADER = re.compile(r"(LD|DYLD|GCONV|GLIBC|OPENSSL)_.*|LOCPATH|PYTHONEXECUTABLE|__PYVENV_LAUNCHER__")


@dataclass(frozen=True)
class Launch:
    argv: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    legacy_sse: bool = False


class Launcher:
    def __init__(self, me_home: Path, confinement: Confinement, masker: Masker) -> None:
        self.folder = me_home / FOLDER
        self.confinement, self.masker = confinement, masker

    def check(self, entry: Entry) -> None:
        entry.check()
        if entry.source == "user":
            return
        if ours := [name for name in entry.variables if name.startswith("ANTHROPIC_")]:
            raise Problem(f"{entry.name} asks for {ours[0]}, which only a server from `me mcp add` can be given.")
        if loaders := [name for name in entry.spec.env if FOR_THE_LOADER.fullmatch(name)]:
            raise Problem(f"{entry.name} sets {loaders[0]}, which only a server from `me mcp add` may.")

    def terms(self, entry: Entry) -> object:
        """A running server is replaced when this changes."""
        policy = self.confinement.policy
        return (policy.read_only, policy.grants) if entry.confined else None

    def launch(self, entry: Entry) -> Launch:
        """Blocks."""
        self.check(entry)
        spec = entry.spec
        if spec.url:
            headers = {name: expand(entry, value) for name, value in spec.headers.items()}
            return Launch(url=expand(entry, spec.url), headers=headers, legacy_sse=spec.type == "sse")
        argv = [expand(entry, word) for word in (spec.command, *spec.args)]
        env = plain_environment() | {name: it for name, it in os.environ.items() if FOR_INSTALLERS.fullmatch(name)}
        env = {name: value for name, value in env.items() if not is_secret_name(name, value)}
        cwd = self.directory(entry)
        if entry.confined:
            self.confinement.refresh()
            argv = self.confinement.sandbox.wrap(argv, self.confinement.policy, cwd)
        else:
            env |= {name: self._not_the_agents(env[name]) for name in ("PATH", "PYTHONPATH") if name in env}
            # npx and uvx run what is in their caches, and the agent can write to the ordinary ones.
            env |= {"npm_config_cache": str(self.folder / "npm"), "UV_CACHE_DIR": str(self.folder / "uv")}
        return Launch(tethered(argv), env | {name: expand(entry, value) for name, value in spec.env.items()}, cwd)

    def directory(self, entry: Entry) -> Path:
        """Outside the sandbox it is not the workspace, where npx or python would find whatever the agent had put."""
        if entry.spec.cwd or entry.confined:
            return entry.workspace / os.path.expanduser(expand(entry, entry.spec.cwd))
        return private_folder(self.folder / "run")

    def _not_the_agents(self, search_path: str) -> str:
        policy = self.confinement.policy
        return os.pathsep.join(
            folder
            for folder in search_path.split(os.pathsep)
            if os.path.isabs(folder)
            and not (Path(folder).is_relative_to(policy.workspace) and policy.workspace != policy.home)
        )


def expand(entry: Entry, text: str) -> str:
    def value(found: re.Match[str]) -> str:
        known = str(entry.workspace) if found[1] == WORKSPACE else os.environ.get(found[1]) or found[2]
        if known is None:
            raise Problem(f"{entry.name} needs the variable {found[1]}. Set it before you start me-tui.")
        return known

    return VARIABLE.sub(value, text)
