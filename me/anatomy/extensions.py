"""The agent's own tools, its skills and MCP servers."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.society.mcp.calls import Calls
from me.society.mcp.faculty import Mcp
from me.society.mcp.launch import Launcher
from me.society.mcp.registry import Registries
from me.society.mcp.servers import Servers
from me.society.skills.faculty import Skills
from me.society.skills.shelf import Shelf
from me.society.tools.faculty import OwnTools


def build(core: Core) -> list[Faculty]:
    home, agent, workspace = core.home.path, core.agent.path, core.workspace
    core.toolbox.similarities = core.index.similarities
    elders = [it.agent.path for it in core.elders]
    own = OwnTools([agent, *elders], workspace, core.clearance, core.toolbox, core.emit)
    if not elders:
        core.follow(own.manifest)
    registries, launcher = Registries(home, agent, workspace, elders), Launcher(home, core.confinement, core.masker)
    core.follow(registries.files["user"], operators_alone=True)
    core.follow(registries.files["agent"])
    servers = Servers(registries, launcher, core.elders[0].faculty(Mcp).servers if elders else None)
    return [
        own,
        Skills(Shelf(home, [agent, *elders], workspace), core.confinement, core.emit),
        Mcp(servers, Calls(launcher, core.clearance, core.mode), core.emit),
    ]
