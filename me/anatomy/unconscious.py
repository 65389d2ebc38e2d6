"""The daemons, and the other models that the agent may ask."""

from functools import partial

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.unconscious.attention import Attention
from me.unconscious.commanding import Commanding
from me.unconscious.consulting import Consulting
from me.unconscious.folder import Folder
from me.unconscious.prompting import Gatherer
from me.unconscious.runner import Runner
from me.unconscious.turns import Turns


def build(core: Core) -> list[Faculty]:
    agent, mask, folder = core.agent, core.masker.mask, Folder(core.agent.path)
    consulting = Consulting(core.roster, mask)
    if core.options.in_child:
        return [consulting]
    places = {name: str(it) for name, it in core.places.items()}
    learn_secrets = partial(core.masker.learn_env_files, core.workspace)
    gatherer = Gatherer(folder, places, core.clearance.may_read, mask, learn_secrets)
    turns = Turns(core.home, agent, folder, core.roster, gatherer, mask)
    runner = Runner(folder, agent.focus, turns, gatherer.places, core.index, core.emit)
    runner.triggers.rewired = core.nerves.look_again
    core.nerves.serve(runner)
    core.follow(folder.control, runner.reload, operators_alone=True)
    core.follow(folder.groups, operators_alone=True)
    commanding = Commanding(runner, turns, core.index, mask, core.emit)
    return [runner, commanding, Attention(folder, agent.focus, gatherer), consulting]
