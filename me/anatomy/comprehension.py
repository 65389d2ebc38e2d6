"""The layers that read errors and check claims."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    return []
