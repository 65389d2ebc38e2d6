"""The layers that mend a call, notice a loop and end it, and report."""

import re

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.scaffold.canary import Canary
from me.scaffold.lessons import Lessons
from me.scaffold.pace import Pacing
from me.scaffold.repair import Repair
from me.scaffold.reporting import Reporting
from me.scaffold.supervisor import Situation, Supervisor


def build(core: Core) -> list[Faculty]:
    layers, ledger, mask, emit = core.layers, core.ledger, core.masker.mask, core.emit
    situation = Situation(
        agent=core.agent.id,
        job_alive=lambda: bool(core.panes.open_loops()),
        can_delegate=lambda: "spawn_child_agent" in core.toolbox.all(),
        standing=lambda: re.sub(r"(?m)^Last: .*\n", "", core.working.summary()),  # the last calls are the loop
        censor=mask,
    )
    lessons = Lessons(layers, ledger, core.layout, mask, core.chores, emit)
    supervisor = Supervisor(layers, ledger, lessons, core.checkpointing.account, situation, core.operator, emit)
    core.somatic.supervised = lambda: layers.on("supervisor")
    return [
        Repair(layers, core.toolbox, mask, emit),
        supervisor,
        lessons,
        Canary(layers, core.layout.staged),
        Pacing(layers, ledger, situation, core.operator, emit),
        Reporting(core.agent, layers, ledger, lambda: supervisor.tier, mask, emit),
    ]
