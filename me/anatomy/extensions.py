"""The agent's own tools, its skills and MCP servers."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    return []
