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
    core.toolbox.similarities = lambda query, texts: core.index.ask("similarities", query=query, texts=texts)
    own = OwnTools(agent, workspace, core.clearance, core.toolbox, core.emit)
    core.follow(own.manifest)
    registries, launcher = Registries(home, agent, workspace), Launcher(home, core.confinement, core.masker)
    core.follow(registries.files["user"], operators_alone=True)
    core.follow(registries.files["agent"])
    return [
        own,
        Skills(Shelf(home, agent, workspace), core.confinement, core.emit),
        Mcp(Servers(registries, launcher), Calls(launcher, core.clearance, core.mode), core.emit),
    ]
