"""Where credentials, service sockets and caches live. Those that a named grant opens are in grants.py."""

import glob
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from me.boundary.sandbox.policy import real

CREDENTIALS = """
    /etc/shadow /etc/shadow- /etc/gshadow /etc/ssl/private /etc/ssh/ssh_host_*_key
    $XDG_DATA_HOME/keyrings $XDG_DATA_HOME/kwalletd ~/.password-store ~/.pki ~/.vault-token ~/.Xauthority $XAUTHORITY
    $XDG_CONFIG_HOME/op $XDG_CONFIG_HOME/1Password $XDG_CONFIG_HOME/Bitwarden* $XDG_CONFIG_HOME/sops
    ~/.terraform.d/credentials.tfrc.json ~/.pulumi/credentials.json ~/.gem/credentials ~/.oci ~/.fly/config.yml
    $XDG_CONFIG_HOME/rclone $XDG_CONFIG_HOME/doctl $XDG_CONFIG_HOME/netlify $XDG_DATA_HOME/com.vercel.cli
    $XDG_CACHE_HOME/huggingface/token $XDG_CACHE_HOME/huggingface/stored_tokens ~/.kaggle
    ~/.mozilla ~/.thunderbird $XDG_CONFIG_HOME/mozilla $XDG_CONFIG_HOME/google-chrome* $XDG_CONFIG_HOME/chromium
    $XDG_CONFIG_HOME/BraveSoftware $XDG_CONFIG_HOME/microsoft-edge $XDG_CONFIG_HOME/vivaldi $XDG_CONFIG_HOME/opera
    $XDG_CONFIG_HOME/Slack $XDG_CONFIG_HOME/discord $XDG_CONFIG_HOME/Signal ~/snap/firefox ~/snap/chromium ~/.var/app
    ~/.*_history ~/.histfile ~/.zhistory $HISTFILE $XDG_DATA_HOME/fish/fish_history $XDG_DATA_HOME/atuin
    ~/.claude ~/.claude.json* ~/.codex ~/.gemini ~/.cursor ~/.continue ~/.copilot ~/.aider.conf.yml
    $XDG_CONFIG_HOME/anthropic $XDG_CONFIG_HOME/github-copilot $XDG_CONFIG_HOME/io.datasette.llm
    $XDG_DATA_HOME/opencode $XDG_CONFIG_HOME/Code/User/globalStorage $XDG_CONFIG_HOME/Cursor
"""

SOCKETS = """
    /run /var/run $XDG_RUNTIME_DIR $TMUX_TMPDIR/tmux-* $TEMP/tmux-[0-9]* ~/.screen $SCREENDIR $TEMP/screens
    $TEMP/uscreens $TEMP/zellij-[0-9]* $TEMP/.X11-unix $TEMP/.ICE-unix $TEMP/dbus-?????????? $TEMP/vscode-*.sock
    $TEMP/nvim.* $TEMP/emacs[0-9]*
"""

# Parts of /run that hold programs, disks and resolver settings, but no service.
RUN_FILES = """
    /run/current-system /run/booted-system /run/opengl-driver /run/wrappers /run/media /run/resolvconf
"""
NAME_LOOKUP_SOCKETS = "/run/systemd/resolve /run/nscd /run/avahi-daemon"

GPU_DEVICES = ("/dev/nvidia*", "/dev/dri", "/dev/kfd", "/dev/dxg")

# These hold settings as well as logins, and are hidden only when they hold a login.
NPM_SETTINGS = (".npmrc", ".yarnrc.yml")


@dataclass(frozen=True)
class Cache:
    """A tool's folder. `parts` narrows what is writable where the rest holds programs or settings."""

    variable: str
    default: str
    parts: tuple[str, ...] = ()


CACHES = (
    Cache("PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"),
    Cache("UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"),
    Cache("POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry", ("cache", "artifacts", "virtualenvs")),
    Cache("npm_config_cache", "~/.npm"),
    Cache("npm_package_config_node_gyp_devdir", "$XDG_CACHE_HOME/node-gyp"),
    Cache("YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"),
    Cache("BUN_INSTALL_CACHE_DIR", "~/.bun/install/cache"),
    Cache("DENO_DIR", "$XDG_CACHE_HOME/deno"),
    Cache("CARGO_HOME", "~/.cargo", ("registry", "git")),
    Cache("GOCACHE", "$XDG_CACHE_HOME/go-build"),
    Cache("GOPATH", "~/go", ("pkg",)),
    Cache(
        "GRADLE_USER_HOME", "~/.gradle", ("caches", "wrapper", "daemon", "native", "notifications", "workers", ".tmp")
    ),
    Cache("MAVEN_USER_HOME", "~/.m2", ("repository", "wrapper")),
    Cache("CCACHE_DIR", "$XDG_CACHE_HOME/ccache"),
    Cache("COMPOSER_CACHE_DIR", "$XDG_CACHE_HOME/composer"),
    Cache("NUGET_PACKAGES", "~/.nuget/packages"),
)
# Writable where they exist; no variable moves them.
OTHER_CACHES = """
    $GOMODCACHE $XDG_DATA_HOME/pnpm/store $XDG_CACHE_HOME/pnpm ~/.yarn/berry/cache $XDG_CACHE_HOME/sccache
    $XDG_CACHE_HOME/matplotlib $XDG_CACHE_HOME/fontconfig $XDG_CACHE_HOME/black $XDG_CACHE_HOME/golangci-lint
    $XDG_CACHE_HOME/huggingface/hub $XDG_CACHE_HOME/huggingface/xet $XDG_CACHE_HOME/torch $XDG_CACHE_HOME/zig
"""


class Places:
    """Turns a place as spelt above into paths: `~` or `$VARIABLE` first, wildcards after it."""

    def __init__(self, home: Path, env: Mapping[str, str]) -> None:
        self._env = env
        self._real_folder = cache(real)
        self._defaults = {
            "": [""],
            "~": [str(home)],
            "$XDG_CONFIG_HOME": [f"{home}/.config"],
            "$XDG_CACHE_HOME": [f"{home}/.cache"],
            "$XDG_DATA_HOME": [f"{home}/.local/share"],
            "$XDG_RUNTIME_DIR": [f"/run/user/{os.getuid()}"],
            "$CARGO_HOME": [f"{home}/.cargo"],
            "$TEMP": ["/tmp"],
        }

    def named(self, variable: str) -> list[str]:
        """The paths that a variable is set to."""
        values = self._env.get(variable, "").removeprefix("unix://").split(":")
        return [value for value in values if value.startswith("/") and not value.startswith("//")]

    def expand(self, *places: str) -> list[Path]:
        """Real paths, a variable's own value before its default. Only wildcards need the path to exist."""
        return list(dict.fromkeys(self._real(path) for place in places for path in self.spellings(place)))

    def _real(self, path: str) -> Path:
        """Most places share a few folders, and a policy is built often."""
        folder, name = os.path.split(path.rstrip("/"))
        return (
            real(path) if name in ("", "..") or os.path.islink(path.rstrip("/")) else self._real_folder(folder) / name
        )

    def spellings(self, place: str) -> Iterator[str]:
        """As `expand`, but with links left as they are."""
        start, _, rest = place.partition("/")
        own = self.named("TMPDIR" if start == "$TEMP" else start.removeprefix("$"))
        for folder in (*own, *self._defaults.get(start, [])):
            has_wildcard = "*" in rest or "?" in rest
            for path in glob.iglob(f"{glob.escape(folder)}/{rest}") if has_wildcard else [f"{folder}/{rest}"]:
                # A link in temp may be the agent's, laid so that a grant would reveal its target.
                if start != "$TEMP" or not os.path.islink(path):
                    yield path


def live_sockets() -> set[Path]:
    """The named Unix sockets that are open on this machine now."""
    try:
        table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    except OSError:
        return set()
    names = {row.split(maxsplit=7)[-1] for row in table.split("\n") if " /" in row}
    return {real(name) for name in names if name.startswith("/") and os.path.exists(name) and Path(name).is_socket()}


def read_small(path: Path) -> str:
    """The start of a regular file, or nothing. The agent may have left a FIFO or a huge file in its place."""
    if not os.path.isfile(path):
        return ""
    try:
        with path.open("rb") as file:
            return os.fsdecode(file.read(1 << 20)).replace("\0", "")
    except OSError:
        return ""
