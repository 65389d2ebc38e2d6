"""Each file here has a `build(core)` that gives one toolkit's faculties, and imports the kit only when it is used."""

from me.anatomy.core import Core
from me.discovery import modules_in
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    return [faculty for kit in modules_in(__name__) for faculty in kit.build(core)]
