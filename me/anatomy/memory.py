"""Notes, recall, staging and the library."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.memory.library.faculty import Library
from me.memory.recollection import Recollection
from me.memory.staging import Staging


def build(core: Core) -> list[Faculty]:
    layout, index, mask, emit = core.layout, core.index, core.masker.mask, core.emit
    return [
        core.memory,
        Recollection(layout, index, mask, emit),
        Staging(layout, mask, emit),
        Library(layout, index, core.workspace, mask),
    ]
