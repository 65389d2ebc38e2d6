"""What `me tools` and `me mcp` share. They own no agent, so they work beside a cockpit."""

from me.app.flags import agent_folder, aside, workspace
from me.boundary.confinement import Confinement
from me.boundary.secrets import Masker
from me.limbs.launch import find_shell
from me.society.mcp.launch import Launcher
from me.society.mcp.registry import Registries
from me.society.mcp.servers import Servers
from me.store.home import Home


async def open_servers(agent: str | None) -> Servers:
    home, masker = Home(), Masker()
    confinement = Confinement(home, workspace(), find_shell(home.settings.value.shell), lambda: "default", masker)
    servers = Servers(Registries(home.path, agent_folder(agent), workspace()), Launcher(home.path, confinement, masker))
    await servers.reconcile()
    for file in servers.registries.files.values():
        if file.problem:
            aside(file.problem)
    return servers
