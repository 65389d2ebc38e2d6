"""Tells the agent and the operator what holds the agent, and explains it when the sandbox has refused something."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from me.boundary.approvals import Approvals
from me.boundary.assessment import confines, git_config_grant
from me.boundary.assessor import Assessor
from me.boundary.checkpoints import Checkpoints
from me.boundary.confinement import UNCONFINED, Confinement
from me.boundary.sandbox import explain_refusal
from me.kernel.actions import Call, Result
from me.kernel.events import Emit, Event, Notice, PanesChanged, Posture
from me.kernel.faculty import Faculty, Percept
from me.limbs.pane import Pane
from me.limbs.panes import Panes
from me.options import Mode

HELD = (
    "deleting source, discarding git state, writing outside the workspace, pushing, publishing, remote writes, "
    "sudo and secrets"
)
ABILITIES = {
    "plan": "you may only read; nothing can be written, and there is no network",
    "unrestricted": "nothing is held or confined",
    "high": f"reads, builds, edits, installs and local commits run unasked. Held for the operator: {HELD}",
    "medium": f"known programs run unasked. Held for the operator: programs whose effects cannot be seen, {HELD}",
    "low": "only known reads run unasked; all else is held for the operator",
}
GIT_CONFIG = (
    "The sandbox guards .git/config, so git did not change it. `git config user.*`, `git remote add` and "
    "`git branch -u` work when each is sent by itself."
)
ASK_AGAIN = "If more is needed, send the same command again with a decision, or use request_access."


class PostureKeeper(Faculty):
    def __init__(
        self,
        agent: Path,
        mode: Callable[[], Mode],
        panes: Panes,
        assessor: Assessor,
        confinement: Confinement,
        checkpoints: Checkpoints,
        approvals: Approvals,
        emit: Emit,
    ) -> None:
        self._agent = agent
        self._mode = mode
        self._panes = panes
        self._assessor = assessor
        self._confinement = confinement
        self._checkpoints = checkpoints
        self._approvals = approvals
        self._emit = emit
        self._shown: Posture | None = None

    def perceive(self) -> Iterable[Percept]:
        posture, confinement = self.show(), self._confinement
        abilities = ABILITIES[posture.trust if posture.mode == "default" else posture.mode]
        place = f" on {posture.remote}, where nothing can be undone" if posture.remote else ""
        yield Percept("capabilities", f"{posture.mode} mode, {posture.trust} trust{place}: {abilities}.")
        sandbox = "none"
        if confinement.sandboxed and not posture.remote:
            writable = "nothing is" if posture.mode == "plan" else "the workspace, /tmp and tool caches are"
            sandbox = f"{confinement.sandbox.name}: {writable} writable, credentials are hidden"
            sandbox += ", and a pane sees only its own processes" * (confinement.sandbox.name == "bubblewrap")
        yield Percept("sandbox", sandbox + "".join(f"; granted {grant}" for grant in confinement.grants))
        yield Percept("your directory", f"{self._agent} (for file tools only)")

    async def after_tool(self, call: Call, result: Result) -> Result:
        if call.name not in ("run_command", "send_input", "read_output") or result.refused:
            return result
        pane = self._panes.get(self._panes.active)
        command = str(call.arguments.get("command") or (pane and pane.shell.job.command) or "")
        notes, lacks = [], set()
        if names := self._assessor.withheld_in(command) if call.name == "run_command" else []:
            notes.append(f"{', '.join(names)}: secret variables are not set in your panes.")
            lacks |= {f"env:{name}" for name in names}
        if self._confinement.sandboxed and "could not write config file" in result.text:
            notes.append(GIT_CONFIG)
            lacks |= set(git_config_grant(self._confinement.policy)) if result.failed else set()
        elif pane and result.failed and self._confinement.sandboxed and not pane.shell.gateway():
            refusal = await asyncio.to_thread(explain_refusal, result.text, self._confinement.policy, pane.shell.cwd)
            if refusal:
                notes.append(f"The sandbox refused: {refusal.what}.")
                lacks |= {refusal.grant} if refusal.grant else set()
            elif await asyncio.to_thread(self._signals_processes, command, pane):
                notes.append("A pane can only signal its own processes: stop one in another pane with ctrl+c there.")
                lacks.add(UNCONFINED)
        if not notes:
            return result
        if lacks and self._mode() != "plan":
            self._assessor.wanted.setdefault(command.strip("\n"), set()).update(lacks)
            notes.append(ASK_AGAIN)
        return replace(result, text=f"{result.text}\n[{' '.join(notes)}]")

    async def live(self) -> None:
        sandbox, shortfall = self._confinement.sandbox, self._confinement.shortfall
        if self._mode() != "unrestricted" and not self._confinement.sandboxed:
            how = "Nothing confines the agent, so it asks before unknown programs run."
            self._emit(Notice("sandbox", f"{how} {shortfall}".strip(), "warning"))
        elif shortfall:
            self._emit(
                Notice("sandbox", f"The sandbox is {sandbox.name}, which {sandbox.limits}. {shortfall}", "warning")
            )
        self.show()

    def follow(self, event: Event) -> None:
        if isinstance(event, PanesChanged | Notice):
            self.show()

    def show(self) -> Posture:
        pane, confinement = self._panes.get(self._panes.active), self._confinement
        place = self._assessor.place_of(pane) if pane else self._assessor.place(confinement.policy.workspace, {})
        confined = confines(confinement) and not place.remote
        if pane and pane.on_loan and {"docker", UNCONFINED} & set(pane.shell.terms):
            confined = False
        posture = Posture(
            mode=self._mode(),
            trust=self._assessor.trust(place),
            confinement=confinement.sandbox.name if confined else None,
            undo=not (place.remote or self._checkpoints.unavailable),
            remote=place.remote,
            waiting=self._approvals.waiting,
        )
        if posture != self._shown:
            self._shown = posture
            self._emit(posture)
        return posture

    def _signals_processes(self, command: str, pane: Pane) -> bool:
        return "processes" in self._assessor.judge.command(command, self._assessor.place_of(pane)).needs
