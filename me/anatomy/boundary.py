"""What every effect has to pass."""

from me.anatomy.core import Core
from me.boundary.scratch import Scratch
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    keeper = next(it for it in (core, *core.elders) if core.bookings in it.own_bookings)
    own = [Scratch(core.checkpoints, core.bookings.agent, core.assessor.workspace)] if keeper is core else []
    if scratch := own[0] if own else keeper.assessor.scratch:
        core.assessor.scratch = scratch
        core.checkpointing.listeners.append(lambda written: scratch.note(written, core.assessor.verdict))
    return [*own, core.secrecy, core.decisions, core.approvals, core.reflexes, core.gate, core.checkpointing]
