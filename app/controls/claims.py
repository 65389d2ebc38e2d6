"""What the agent's answers claim."""

from collections import deque
from typing import TYPE_CHECKING

from me.app.controls.base import Controls, act
from me.kernel.events import Event, Replied
from me.kernel.events.scaffold import Audited, Claim

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit

ANSWERS_KEPT = 100


class ClaimControls(Controls):
    title, rank = "Scaffolding", 57

    def __init__(self, app: "Cockpit") -> None:
        super().__init__(app)
        self._audits: deque[tuple[Claim, ...]] = deque(maxlen=ANSWERS_KEPT)
        self._latest: tuple[Claim, ...] = ()

    def ready(self) -> None:
        for event in self._app.loaded_agent.past:
            self.show(event)

    def show(self, event: Event) -> None:
        if isinstance(event, Audited):
            self._audits.appendleft(event.claims)
            self._latest = event.claims
        elif isinstance(event, Replied):
            self._latest = ()

    @act("check the claims", "Show where each claim of the last answer came from", takes="[TEXT]")
    def claims(self, text: str = "") -> None:
        from me.app.screens.claims import ClaimsScreen
        from me.scaffold.integrity.faculty import Integrity

        wanted, evidence = text.strip().casefold(), self._app.loaded_agent.faculty(Integrity).evidence
        places = [(claims, n) for claims in self._audits for n, it in enumerate(claims) if wanted in it.text.casefold()]
        if wanted and not places:
            self._app.tell(f"No claim has the words “{text.strip()}”. /claims lists those of the last answer.")
            return
        exact = [(claims, n) for claims, n in places if claims[n].text.casefold() == wanted]
        claims, chosen = (exact or places)[0] if wanted else (self._latest, 0)
        self._app.push_screen(ClaimsScreen(claims, chosen, evidence))
