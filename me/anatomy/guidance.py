"""The layers that know what kind of work this is, and how it is done."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    return []
