"""Makes a child one of its family. It comes before the other systems, which build on what it shares."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.society.children.faculty import Children
from me.society.children.heritage import Heritage


def build(core: Core) -> list[Faculty]:
    if not core.elders:
        return []
    parent, wardens = core.elders[0], [it.warden for it in core.elders]
    core.confinement.passing_grants = parent.confinement.passing_grants
    core.confinement.secrets |= parent.confinement.secrets
    core.masker.learn(parent.confinement.secrets)
    core.layers.file = parent.layers.file
    core.approvals.answer_to(parent.approvals, "/".join(core.options.lineage))
    for warden in wardens:
        warden.also_watch(core.panes)
    parents = [it.faculty(Children).parent for it in core.elders]
    return [Heritage(core.somatic, parents, wardens, apart=core.options.apart)]
