"""What the timeline needs of each step, beyond its events."""

from me.anatomy.core import Core
from me.history.chronicle import Chronicle
from me.history.screens import Camera
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    camera = Camera(core.panes, core.masker.mask, core.home.settings.value.screen_engine)
    chronicle = Chronicle(core.agent, core.workspace, camera, core.checkpoints, core.emit)
    core.link.listeners += [chronicle.overhear, lambda _: core.checkpointing.requested.set()]
    return [chronicle]
