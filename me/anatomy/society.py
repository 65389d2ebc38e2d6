"""Children and peers."""

from collections.abc import Sequence
from typing import TypeVar, cast

from me.anatomy.core import Core
from me.body.horizon import Horizon
from me.boundary.checkpointing import Checkpointing
from me.boundary.checkpoints import Checkpoints
from me.boundary.warden import Warden
from me.kernel.faculty import Faculty
from me.senses.mouth import Speech
from me.society.children.bookings import Account, Bookings
from me.society.children.faculty import Children
from me.society.children.heritage import Heritage
from me.society.children.member import Parent
from me.society.children.tools import Delegation
from me.society.peers.faculty import Peering
from me.society.peers.listing import peers_file

F = TypeVar("F", bound=Faculty)


def build(core: Core) -> list[Faculty]:
    children = Children(
        Parent(
            core.options,
            core.agent,
            core.mode,
            core.operator,
            core.link,
            _among(core.body, Horizon),
            core.somatic,
            core.clearance,
            _among(core.senses, Speech),
            core.masker.mask,
            core.chores,
            core.emit,
        )
    )
    core.follow(children.file, operators_alone=True)
    peering = Peering(peers := peers_file(core.home), core.masker)
    core.follow(peers, peering.learn_tokens, operators_alone=True)
    return [children, Delegation(children), peering]


def children_of(core: Core) -> Children:
    """Once the agent is assembled."""
    return _among(core.faculties, Children)


def join(core: Core, elders: Sequence[Core]) -> None:
    """Make an agent one of a family, before its other systems are built. Its nearest elder comes first."""
    _share_checkpoints(core, elders)
    if not elders:
        return
    parent = elders[0]
    core.confinement.passing_grants = parent.confinement.passing_grants
    core.confinement.secrets |= parent.confinement.secrets
    core.masker.learn(parent.confinement.secrets)
    core.layers.file = parent.layers.file
    core.approvals.answer_to(parent.approvals, "/".join(core.options.lineage))
    wardens = [_among(it.body, Warden) for it in elders]
    for warden in wardens:
        warden.also_watch(core.panes)
    parents = [children_of(it).parent for it in elders]
    core.boundary.insert(0, Heritage(core.somatic, parents, wardens, apart=core.options.apart))


def _share_checkpoints(core: Core, elders: Sequence[Core]) -> None:
    beside = (it for elder in elders if elder.workspace == core.workspace for it in elder.body)
    bookings = next((it for it in beside if isinstance(it, Bookings)), None)
    if bookings is None or core.options.apart:
        core.body.append(bookings := Bookings(bookings.checkpoints if bookings else core.checkpoints, core.agent.id))
    account = cast(Checkpoints, Account(bookings, core.checkpoints))
    if elders:
        core.checkpoints = account
    checkpointing = Checkpointing(account, core.agent.id, core.panes, core.operator, core.emit)
    core.boundary[core.boundary.index(core.checkpointing)] = core.checkpointing = checkpointing
    _among(core.senses, Speech).checkpointed = checkpointing.around


def _among(faculties: Sequence[Faculty], kind: type[F]) -> F:
    return next(it for it in faculties if isinstance(it, kind))
