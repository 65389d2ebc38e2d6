"""The layers that read errors and check claims."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty, Progress
from me.scaffold.diagnosis.faculty import Comprehension
from me.scaffold.fallback import Fallback
from me.scaffold.integrity.faculty import Integrity

STEPS_TO_VERIFY = 2
WRAP_UP = 7
"""The urgency from which the horizon's advice means that a limit is near."""


def build(core: Core) -> list[Faculty]:
    horizon = core.horizon

    def has_room(progress: Progress) -> bool:
        needed = progress.step - progress.first_step + 1 + STEPS_TO_VERIFY
        warning = horizon.advise()
        return needed <= (horizon.max_steps or needed) and not (warning and warning.urgency >= WRAP_UP)

    comprehension = Comprehension(core.layers, core.ledger, core.masker.mask)
    integrity = Integrity(core.layers, core.agent, core.workspace, has_room, core.emit, resumes=core.options.resume)
    core.checkpointing.listeners.append(integrity.written)
    return [comprehension, Fallback(core.layers, core.ledger, comprehension), integrity]
