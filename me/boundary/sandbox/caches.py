"""Lets package managers work without opening the programs and settings that lie beside their caches."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from me.boundary.sandbox.places import CACHES, OTHER_CACHES, Places, read_small
from me.boundary.sandbox.policy import Access, Rules, access_at, real

_LOGIN = re.compile(r"(?im)^(?![ \t]*[#;]).*?(_auth|_password|npmAuth|://[^/\s:@]*:[^/\s:@]+@)")


def find_caches(
    places: Places, env: Mapping[str, str], scratch: Path, rules: Rules
) -> tuple[list[Path], dict[str, str]]:
    """The folders to open, and variables that send a tool with no folder yet to temp rather than into the home."""
    folders = [Path(path) for place in OTHER_CACHES.split() for path in places.spellings(place)]
    variables = {"UV_LINK_MODE": env.get("UV_LINK_MODE", "copy")}  # hard links cannot cross mounts
    for cache in CACHES:
        chosen = places.named(cache.variable) or places.named(cache.variable.upper())
        folder = Path(chosen[0] if chosen else next(places.spellings(cache.default)))
        if not (chosen or os.path.isdir(folder)):
            variables[cache.variable] = str(scratch / cache.variable.lower())
        elif access_at(rules, folder) is Access.READ:
            for part in [folder / name for name in cache.parts] or [folder]:
                with suppress(OSError):  # then the tool reports the read-only cache itself
                    part.mkdir(parents=True, exist_ok=True)
                folders.append(part)
    if maven := variables.get("MAVEN_USER_HOME"):
        variables["MAVEN_OPTS"] = f"-Dmaven.repo.local={maven}/repository {env.get('MAVEN_OPTS', '')}".strip()
    # Where the agent can already write, it could have put a link in a cache's place.
    closed = [folder for folder in folders if access_at(rules, folder) is Access.READ and os.path.isdir(folder)]
    return [real(folder) for folder in closed], variables


def holds_login(settings: Path) -> bool:
    return bool(_LOGIN.search(read_small(settings)))


def npm_variables(npmrc: Path, env: Mapping[str, str]) -> dict[str, str]:
    """The settings of a hidden .npmrc without its logins, so that npm still asks the right registry."""
    variables = {}
    for line in read_small(npmrc).removeprefix("\ufeff").splitlines():
        key, equals, value = (part.strip() for part in line.partition("="))
        name = f"npm_config_{key if key.startswith('@') else key.replace('-', '_')}"
        is_plain = equals and re.fullmatch(r"[\w@][\w@:.-]*", key) and key != "key" and not _LOGIN.search(line)
        if is_plain and name not in env and name.upper() not in env:
            variables[name] = value.strip("\"'")
    return variables
