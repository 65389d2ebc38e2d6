"""Where the agent is, how it fares, and its limbs."""

from me.anatomy.core import Core
from me.body.authenticity import Authenticity
from me.body.place import Place
from me.body.surroundings import Surroundings
from me.kernel.faculty import Faculty


def build(core: Core) -> list[Faculty]:
    panes, somatic, terminals = core.panes, core.somatic, core.terminals
    place = Place(
        core.agent.route, panes, core.assessor, terminals.run_command, somatic.switched, core.chores, core.emit
    )
    return [
        core.chores,
        core.warden,
        Surroundings(core.workspace),
        panes,
        place,
        core.posture,
        core.horizon,
        somatic,
        core.working,
        Authenticity(core.ledger, core.working.open_loops, core.index.similarities),
        core.character,
        terminals,
        core.files,
        *core.own_bookings,
    ]
