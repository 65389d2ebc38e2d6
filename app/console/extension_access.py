"""What `me tools` and `me mcp` share. They own no agent, so they work beside a cockpit."""

import os
from typing import TYPE_CHECKING

from me.app.flags import agent_folder, aside, workspace
from me.boundary.secrets import Masker
from me.society.mcp.listing import READY, UNAPPROVED, Offer, Row, recall, row_of
from me.society.mcp.registry import FOLDER, Registries
from me.store.home import Home

if TYPE_CHECKING:
    from me.society.mcp.servers import Servers


def open_registries(agent: str | None) -> Registries:
    registries = Registries(Home().path, agent_folder(agent), workspace())
    registries.entries()
    for file in registries.files.values():
        if file.problem:
            aside(file.problem)
    return registries


def known_servers(agent: str | None) -> list[tuple[Row, list[Offer]]]:
    """From the files alone, which takes far less loading than what can start a server."""
    home, masker, known = Home(), Masker(), []
    masker.learn(os.environ)
    masker.learn({"ANTHROPIC_API_KEY": home.settings.value.api_key or ""})
    rules = home.permissions(workspace()).checked().rules
    for entry in open_registries(agent).entries().values():
        state, offers = (READY, recall(home.path / FOLDER, entry)) if entry.is_allowed_by(rules) else (UNAPPROVED, None)
        known.append((row_of(entry, state, offers, masker), offers or []))
    return known


def open_servers(agent: str | None) -> "Servers":
    from me.boundary.confinement import Confinement
    from me.limbs.launch import find_shell
    from me.society.mcp.launch import Launcher
    from me.society.mcp.servers import Servers

    home, masker = Home(), Masker()
    confinement = Confinement(home, workspace(), find_shell(home.settings.value.shell), lambda: "default", masker)
    return Servers(open_registries(agent), Launcher(home.path, confinement, masker))
