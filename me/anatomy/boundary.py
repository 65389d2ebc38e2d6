"""What every effect has to pass."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    return [core.secrecy, core.decisions, core.approvals, core.reflexes, core.gate, core.checkpointing]
