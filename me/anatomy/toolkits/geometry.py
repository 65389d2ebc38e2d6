"""The geometry of the conversation."""

from collections.abc import Iterable

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.kernel.kits import Kit
from me.kernel.tools import Tool


def build(core: Core) -> list[Faculty]:
    def load() -> Iterable[Tool]:
        from me.toolkits.geometry.tools import Geometry

        return Geometry(core.home.path, core.agent).tools()

    return [Kit("geometry", "drift and loops in your turns", load)]
