"""Children and peers."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.society.children.faculty import Children
from me.society.children.heritage import Heritage
from me.society.children.member import Parent
from me.society.children.tools import Delegation
from me.society.peers.faculty import Peering
from me.society.peers.listing import peers_file


def build(core: Core) -> list[Faculty]:
    children = Children(
        Parent(
            core.options,
            core.agent,
            core.mode,
            core.operator,
            core.link,
            core.horizon,
            core.somatic,
            core.clearance,
            core.speech,
            core.masker.mask,
            core.chores,
            core.emit,
        )
    )
    core.follow(children.file, operators_alone=True)
    peering = Peering(peers := peers_file(core.home), core.masker)
    core.follow(peers, peering.learn_tokens, operators_alone=True)
    return [children, Delegation(children), peering]


def heritage(core: Core) -> list[Faculty]:
    """Makes a child one of its family. It comes before the other systems, which build on what it shares."""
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
