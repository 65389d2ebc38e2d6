"""The agents that me-tui is measured beside. `python -m benchmarks.peers` installs them."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.network import loopback_only
from benchmarks.rig import TASK, Rig
from me.app.demo.server import Block, call
from tests.support.terminal import Person

PEERS_MODEL = "claude-sonnet-4-5"
"""One that every pinned peer knows."""
VIBE_CONFIG = """\
active_model = "scripted"
enable_telemetry = false
enable_update_checks = false
enable_auto_update = false
enable_connectors = false
providers = [
    {{ name = "loopback", api_base = "{url}", api_style = "anthropic", api_key_env_var = "ANTHROPIC_API_KEY" }},
    {{ name = "mistral", api_base = "{url}", api_key_env_var = "MISTRAL_API_KEY" }},
]
models = [{{ name = "{model}", provider = "loopback", alias = "scripted" }}]
"""

folder_option = click.option(
    "--peers-folder",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=lambda: Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "me-tui", "peers"),
    help="Where the peers are installed. Default: me-tui/peers in your cache folder.",
)


@dataclass(frozen=True)
class Peer:
    name: str
    version: str
    command: str
    shell_tool: str
    start: Callable[[Rig, Path], Person]
    allowance: float
    """Our step may take this many times the peer's."""
    extras: str = ""

    def venv(self, folder: Path) -> Path:
        return folder / f"{self.name}-{self.version}"

    def program(self, folder: Path) -> Path:
        return self.venv(folder) / "bin" / self.command

    def call(self, command: str) -> Block:
        return call(self.shell_tool, command=command)

    def why_not(self, folder: Path) -> str | None:
        if not self.program(folder).exists():
            return "absent: `python -m benchmarks.peers` installs it"
        return None if loopback_only() else "needs bubblewrap, to keep it off the network"


def _start_mini(rig: Rig, program: Path) -> Person:
    return rig.start(
        [program, "-y", "-m", f"anthropic/{PEERS_MODEL}", "--cost-limit", "0", "-t", TASK],
        ANTHROPIC_API_BASE=rig.model.url,
        MSWEA_CONFIGURED="true",
        MSWEA_COST_TRACKING="ignore_errors",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
    )


def _start_vibe(rig: Rig, program: Path) -> Person:
    (rig.home / ".vibe").mkdir()
    (rig.home / ".vibe" / "config.toml").write_text(VIBE_CONFIG.format(url=rig.model.url, model=PEERS_MODEL))
    return rig.start([program, "--trust", "--agent", "auto-approve", TASK], MISTRAL_API_KEY="dummy")


def _start_gptme(rig: Rig, program: Path) -> Person:
    return rig.start(
        [program, "--no-confirm", "--tool-format", "tool", "-m", f"anthropic/{PEERS_MODEL}", TASK],
        GPTME_TIKTOKEN_TIMEOUT="0",  # or it would be timed trying to download a tokenizer at every step
    )


PEERS = (
    Peer("mini-swe-agent", "2.4.6", "mini", "bash", _start_mini, allowance=1.5),
    Peer("mistral-vibe", "3.0.2", "vibe", "bash", _start_vibe, allowance=0.5),
    Peer("gptme", "0.35.1", "gptme-tui", "shell", _start_gptme, allowance=0.5, extras="[tui]"),
)


@click.command()
@click.option("--python", default="3.12", show_default=True, help="A version or an interpreter, 3.12 or later.")
@folder_option
def install(python: str, peers_folder: Path) -> None:
    """Install each peer in a virtual environment of its own, with uv."""
    for peer in PEERS:
        venv, requirement = peer.venv(peers_folder), f"{peer.name}{peer.extras}=={peer.version}"
        try:
            subprocess.run(["uv", "venv", "-q", "--allow-existing", "--python", python, venv], check=True)
            subprocess.run(["uv", "pip", "install", "-q", "--compile-bytecode", "-p", venv, requirement], check=True)
        except FileNotFoundError:
            raise click.ClickException("This needs uv. Install it with: pip install uv") from None
        except subprocess.CalledProcessError:
            raise click.ClickException(f"{requirement} was not installed; uv says why above.") from None
        click.echo(f"{requirement} is in {venv}")


if __name__ == "__main__":
    install()
