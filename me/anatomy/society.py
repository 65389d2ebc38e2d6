"""Children and peers."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.society.children.faculty import Children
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
