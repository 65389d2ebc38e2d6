"""The parts that every other system builds on: limbs, boundary, body, senses and memory."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from me.body.character import CharacterKeeper
from me.body.horizon import Horizon
from me.body.nerves import Nerves
from me.body.reflexes import Reflexes
from me.body.somatic import Somatic
from me.body.staged import Staged
from me.body.working_set import Working
from me.boundary.approvals import Approvals
from me.boundary.assessor import Assessor
from me.boundary.bookings import Bookings
from me.boundary.checkpointing import Checkpointing
from me.boundary.checkpoints import Checkpoints, open_checkpoints
from me.boundary.clearance import Clearance
from me.boundary.confinement import Confinement
from me.boundary.decisions import Decisions
from me.boundary.gate import Gate
from me.boundary.judge.judge import Judge
from me.boundary.posture import PostureKeeper
from me.boundary.secrecy import Secrecy
from me.boundary.secrets import Masker
from me.boundary.warden import Warden
from me.cortex.link import Link
from me.cortex.roster import Roster
from me.kernel.chores import Chores
from me.kernel.events import Emit
from me.kernel.faculty import Faculty
from me.kernel.ledger import Ledger
from me.kernel.operator import Operator
from me.kernel.toolbox import Toolbox
from me.limbs.files import Files
from me.limbs.launch import find_shell, launch_plain
from me.limbs.panes import Panes
from me.limbs.screen.engines import open_screen
from me.limbs.terminals import Terminals
from me.memory.client import Index
from me.memory.faculty import Memory
from me.memory.layout import Layout
from me.options import Mode, Options
from me.scaffold.layers import Layers
from me.senses.mouth import Speech
from me.senses.sensorium import Sensorium
from me.store.agent import AgentDirectory
from me.store.document import Document
from me.store.home import Home

F = TypeVar("F", bound=Faculty)


class Core:
    def __init__(
        self,
        options: Options,
        home: Home,
        agent: AgentDirectory,
        operator: Operator,
        mode: Callable[[], Mode],
        link: Link,
        emit: Emit,
        elders: "Sequence[Core]",
    ) -> None:
        """A child's nearest elder comes first."""
        workspace, settings, channels = options.workspace, home.settings.value, home.path / "channels"
        self.options, self.home, self.agent, self.workspace = options, home, agent, workspace
        self.operator, self.mode, self.link, self.emit = operator, mode, link, emit
        self.elders, parent = elders, next(iter(elders), None)
        self.roster = Roster(home, link)
        self.faculties: list[Faculty] = []
        self.toolbox = Toolbox(self.faculties)
        self.ledger = ledger = Ledger()
        self.chores = chores = Chores(emit)

        shell, masker = find_shell(settings.shell), Masker()
        judge = parent.assessor.judge if parent else Judge([home.path / "programs"])
        self.confinement = confinement = Confinement(home, workspace, shell, mode, masker)
        beside = next((it for it in elders if it.workspace == workspace), None)
        checkpoints = beside.checkpoints if beside else open_checkpoints(home, workspace)
        own_bookings = [] if beside and not options.apart else [Bookings(checkpoints, agent.id)]
        self.checkpoints: Checkpoints = checkpoints
        self.bookings: Bookings = beside.bookings if beside and not own_bookings else own_bookings[0]
        own_shell, screens = (
            functools.partial(launch_plain, shell),
            functools.partial(open_screen, engine=settings.screen_engine),
        )
        self.panes = panes = Panes(
            workspace, confinement.launch, own_shell, screens, judge.gateway, emit, operator.wake
        )

        assessor = Assessor(judge, confinement, checkpoints, mode)
        approvals = Approvals(confinement.permissions, agent.inbox, operator, emit)
        clearance = Clearance([agent.path.resolve(), channels], mode, assessor, confinement, approvals)
        decisions = Decisions(agent.decisions)
        secrecy = Secrecy(masker, confinement, panes, workspace)
        posture = PostureKeeper(agent.path, mode, panes, assessor, confinement, checkpoints, approvals, emit)
        terminals = Terminals(panes, operator, emit, secrecy.to_unset)

        documents = [*agent.documents, home.settings, confinement.permissions]
        somatic = Somatic(agent.embodiment, ledger, panes, lambda: approvals.refusals_in_a_row, chores, emit)
        warden = Warden(documents, panes, confinement, somatic.quarantine, emit)
        somatic.trusts_file = functools.partial(warden.vouches_for, agent.embodiment.path)
        reflexes = Reflexes(somatic, decisions)
        gate = Gate(
            agent.path,
            mode,
            panes,
            assessor,
            confinement,
            checkpoints,
            decisions,
            approvals,
            masker.mask,
            reflexes.restrain,
            emit,
        )
        files = Files(workspace, gate.check_visible, panes.gateway)
        checkpointing = Checkpointing(self.bookings, agent.id, panes, operator, emit, keeper=not beside)
        speech = Speech(
            agent.mouth,
            workspace,
            channels,
            files.resolve,
            clearance,
            reflexes.forbidding_writes,
            checkpointing.around,
            masker.mask,
            emit,
        )
        working = Working(agent, ledger, panes, Staged(workspace, clearance.confine), chores, emit)
        character = CharacterKeeper(agent, ledger, chores, emit)
        decisions.listeners.append(character.decided)
        places = {
            "workspace": workspace,
            "cwd": workspace,
            "agent_dir": agent.path,
            "channels": channels,
            "home": Path.home(),
        }
        sensorium = Sensorium(
            agent, {k: str(v) for k, v in places.items()}, clearance.may_read, masker.mask, chores, emit
        )
        reloads = [posture.show, somatic.reload, working.reload, character.reload, sensorium.reload]
        nerves = Nerves(documents, reloads, chores, emit)
        nerves.serve(sensorium)
        sensorium.rewired = nerves.look_again

        layout, index = Layout(agent.path), Index(home.path, agent.path)
        self.memory = Memory(layout, index, workspace, masker.mask, chores, emit)

        self.assessor: Assessor = assessor
        self.masker, self.approvals, self.clearance = masker, approvals, clearance
        self.terminals, self.files, self.checkpointing, self.reflexes = terminals, files, checkpointing, reflexes
        self.working, self.somatic, self.layout, self.index, self.places = working, somatic, layout, index, places
        self.warden, self.nerves, self.speech, self.sensorium = warden, nerves, speech, sensorium
        self.secrecy, self.decisions, self.gate, self.posture = secrecy, decisions, gate, posture
        self.character, self.own_bookings = character, own_bookings
        self.horizon = Horizon(options, agent.config, lambda: link.cost, working.summary, operator)
        self.layers = Layers(agent.path)
        self.follow(self.layers.file, operators_alone=True)

    def faculty(self, kind: type[F]) -> F:
        """Once the agent is assembled."""
        return next(it for it in self.faculties if isinstance(it, kind))

    def follow(
        self, document: Document[Any], reload: Callable[[], object] = lambda: None, *, operators_alone: bool = False
    ) -> None:
        """Have a file's faults reported, and `reload` called at the start and when it may have been saved."""
        self.nerves.carry(document, reload)
        if operators_alone:
            self.warden.guard(document)
