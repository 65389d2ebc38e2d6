"""The layers that know what kind of work this is, and how it is done."""

from pathlib import Path

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.scaffold.artifacts import Artifacts
from me.scaffold.bearings import Bearings
from me.scaffold.belief.tracker import BeliefTracker
from me.scaffold.entities import Entities
from me.scaffold.handbook import Handbook
from me.scaffold.injection import Injection
from me.scaffold.persona import Persona
from me.scaffold.profiles import Profiles
from me.scaffold.workflows.guide import Guide


def build(core: Core) -> list[Faculty]:
    home, agent, workspace = core.home.path, core.agent.path, core.workspace
    layers, chores, emit, mask, resume = core.layers, core.chores, core.emit, core.masker.mask, core.options.resume

    def agent_can_write(path: Path) -> bool:
        return (
            path.is_relative_to(workspace)
            or path.is_relative_to(agent)
            or core.confinement.policy.allows(path, "write")
        )

    handbook, profiles = Handbook(home, agent), Profiles(home, core.link, emit)
    bearings = Bearings(agent, emit, resume=resume)
    entities = Entities(bearings, profiles, layers, emit)
    artifacts = Artifacts(workspace, bearings, core.checkpointing, layers, mask, emit, resume=resume)
    belief = BeliefTracker(handbook, bearings, entities, profiles, layers, core.ledger, chores, emit)
    run_command = core.terminals.run_command
    guide = Guide(
        handbook, bearings, workspace, core.panes, run_command, core.checkpointing, core.mode, layers, chores, emit
    )
    belief.on_request = guide.on_request
    persona = Persona(home, agent, agent_can_write, mask, layers)

    def reload() -> None:
        for layer in (entities, artifacts, belief, guide):
            layer.reload()

    core.follow(bearings.file, reload)
    for page in persona.pages:
        core.follow(page, operators_alone=True)
    # The belief comes early: the others go by the profile, the role and the workflow that it picks.
    return [
        bearings,
        persona,
        belief,
        entities,
        artifacts,
        guide,
        Injection(core.toolbox, bearings, belief, profiles, layers),
    ]
