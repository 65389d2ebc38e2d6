"""The mouth, the sensors, and the watcher of the agent's files."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    return [core.speech, core.sensorium, core.nerves]
