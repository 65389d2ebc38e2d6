"""Children and peers."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    return []
