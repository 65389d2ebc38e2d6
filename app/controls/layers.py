"""What the scaffolding did, and its switches."""

from me.app.controls.base import Controls, act


class LayerControls(Controls):
    title, rank = "Scaffolding", 56

    @act("interventions", "See why each layer stepped in, and switch layers on or off")
    def interventions(self) -> None:
        from me.app.screens.interventions import Interventions

        agent = self._app.loaded_agent
        self._app.push_screen(Interventions(agent.directory.steps, agent.core.layers))
