"""The ontology's screen."""

from me.app.controls.base import Controls, act


class OntologyControls(Controls):
    title, rank = "Toolkits", 66

    @act("ontology", "Search ingested records, review doubtful pairs, undo a merge", takes="[WORDS]")
    def ontology(self, words: str = "") -> None:
        from me.app.screens.ontology import OntologyScreen
        from me.toolkits.ontology.client import Ontology

        core = self._app.loaded_agent.core
        self._app.push_screen(OntologyScreen(Ontology(core.agent.path, core.masker.mask), words.strip()))
