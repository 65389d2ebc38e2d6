"""Where the agent is, and the route by which it came there."""

import functools
import getpass
import hashlib
import ipaddress
import shlex
import socket
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from me.body.traits import spell_move
from me.boundary.assessor import Assessor
from me.errors import Problem
from me.kernel.actions import Action, Call, Result
from me.kernel.chores import Chores
from me.kernel.events import Emit, Event, Located, PanesChanged, Posture
from me.kernel.faculty import Faculty, Percept
from me.kernel.tools import Tool
from me.limbs.pane import Pane
from me.limbs.panes import Panes
from me.limbs.whereabouts import Whereabouts
from me.store.files import append_line, last_lines
from me.text import timestamp

MOVES_SHOWN = 5
SPOKEN_NAMES = {"cwd": "directory", "repo_root": "repo", "container_id": "container", "network_zone": "network"}
UNSPOKEN = ("device_id", "session_id", "trust_tier", "route")


class Place(Faculty):
    def __init__(
        self,
        route: Path,
        panes: Panes,
        assessor: Assessor,
        run_command: Callable[..., Awaitable[Action | Result]],
        switched: Callable[[], None],
        chores: Chores,
        emit: Emit,
    ) -> None:
        """`switched` is told of each move to another repository, user or machine."""
        self.here: Located | None = None
        self._route = route
        self._panes = panes
        self._assessor = assessor
        self._run_command = run_command
        self._switched = switched
        self._chores = chores
        self._emit = emit
        self._moves = deque(map(spell_move, last_lines(route, MOVES_SHOWN)), MOVES_SHOWN)
        self._untold_moves: list[str] = []
        self._told: dict[str, str] = {}
        self._spot: tuple[str, Pane] | None = None
        self._offline = False
        self._journey: tuple[str, str] | None = None
        self._tools = (Tool(self.travel),)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def travel(
        self,
        destination: Annotated[
            str, Field(description="A directory, ssh:HOST, container:NAME, or back to leave either")
        ],
        intent: Annotated[str, Field(description="Why you go there", min_length=1)],
        pane: str | None = None,
    ) -> Action | Result:
        """Move a pane to another directory, host or container, with your reason kept in the route."""
        kind, _, name = destination.replace("://", ":").partition(":")
        if kind in ("ssh", "container") and (not name or name.startswith("-")):
            raise Problem(f"Name where to go, as in {kind}:NAME.")
        if destination == "back":
            target = self._panes.use(pane)
            method, command = ("back", "exit") if target.shell.gateway() else ("cd", "cd -")
        elif kind == "ssh":
            method, command = "ssh", f"ssh {shlex.quote(name)}"
        elif kind == "container":
            method, command = "container", f"docker exec -it {shlex.quote(name)} bash"
        else:
            home, _, rest = destination.partition("/") if destination.startswith("~") else ("", "", destination)
            method, command = "cd", f"cd -- {'~/' * bool(home)}{shlex.quote(rest) if rest else ''}"
        action = await self._run_command(command, pane, decision=intent if method in ("ssh", "container") else None)
        self._journey = method, intent
        return action

    async def after_tool(self, call: Call, result: Result) -> Result:
        self._locate()
        pane = self._panes.get(self._panes.active)
        if pane and pane.shell.job.status is not None:  # else a login is still on its way
            self._journey = None
        return result

    def follow(self, event: Event) -> None:
        if isinstance(event, Posture):
            self._offline = event.mode == "plan" and event.confinement is not None
        if isinstance(event, PanesChanged | Posture):
            self._locate()

    def perceive(self) -> Iterable[Percept]:
        if not (here := self._locate()):
            return
        fields = {
            SPOKEN_NAMES.get(name, name): str(it or "none") for name, it in vars(here).items() if name not in UNSPOKEN
        }
        whole = "; ".join(f"{name} {value}" for name, value in fields.items() if value != "none")
        changes = "; ".join(f"{name} {value}" for name, value in fields.items() if value != self._told.get(name))
        self._told, moves, self._untold_moves = fields, self._untold_moves, []
        yield Percept("location", whole, update=changes)
        yield Percept("route", "\n".join(self._moves), update="\n".join(moves))

    def _locate(self) -> Located | None:
        if not (pane := self._panes.get(self._panes.active)):
            return self.here
        # The reader's thread reports the directory before the status, so the status is looked at first.
        ended, gateway = pane.shell.job.status is not None, pane.shell.gateway()
        arrived = pane.shell.has_prompted and (pane.shell.reports_from_afar if gateway else ended)
        here, was = self._describe(pane), self.here
        arrived = arrived and gateway == pane.shell.gateway() and (ended or self._spot is None)
        spot = f"{gateway.name}:{here.cwd}" if gateway else here.cwd
        if arrived or self._spot is None:
            if self._spot and self._spot[0] != spot:
                self._record(self._spot[0], spot, "attach" if self._spot[1] is not pane else "detected", here)
            self._spot = spot, pane
        route = tuple(self._moves)
        self.here = here if here.route == route else replace(here, route=route)
        if self.here != was:
            self._emit(self.here)
        return self.here

    def _record(self, start: str, end: str, method: str, here: Located) -> None:
        method, intent = self._journey or (method, None)
        self._journey = None
        when = timestamp()
        move = {"timestamp": when, "method": method, "from": start, "to": end, "repo": here.repo_root, "intent": intent}
        self._moves.append(spell_move(move))
        self._untold_moves = [*self._untold_moves, spell_move(move)][-MOVES_SHOWN:]
        self._chores.do(functools.partial(append_line, self._route, move))
        if method != "attach" and self._context(start) != self._context(end):
            self._switched()

    def _context(self, spot: str) -> str:
        """Moving about inside the workspace, or on one other machine, is no switch."""
        if not spot.startswith("/"):
            return spot.partition(":")[0]
        return "workspace" if Path(spot).is_relative_to(self._assessor.workspace) else spot

    def _describe(self, pane: Pane) -> Located:
        shell, gateway = pane.shell, pane.shell.gateway()
        unknown = bool(gateway) and not shell.reports_from_afar
        about, env = (Whereabouts(), {}) if unknown else (shell.whereabouts, shell.environment())
        hostname = about.hostname or (gateway.name if gateway else socket.gethostname())
        in_tmux = "TMUX" in env or (shell.job.status is None and Path(next(iter(shell.program()), "")).name == "tmux")
        transport: Literal["local", "ssh", "container", "tmux"] = (
            gateway.kind if gateway else "tmux" if in_tmux else "local"
        )
        return Located(
            device_id=hashlib.sha256((about.machine_id or hostname).encode()).hexdigest()[:8],
            hostname=hostname,
            user=about.user or ("unknown" if gateway else getpass.getuser()),
            cwd=shell.known_cwd,
            session_id=f"{pane.name} {shell.terminal}",
            transport=transport,
            container_id=gateway.name if gateway and gateway.kind == "container" else about.container or None,
            venv=env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX"),
            repo_root=about.repository or None,
            trust_tier=self._assessor.trust(self._assessor.place_of(pane)),
            network_zone=_zone(env.get("SSH_CONNECTION", "")) if gateway else "offline" if self._offline else "local",
            route=tuple(self._moves),
        )


def _zone(connection: str) -> str:
    try:
        address = ipaddress.ip_address(connection.split()[2])
    except (IndexError, ValueError):
        return "unknown"
    return "loopback" if address.is_loopback else "private" if address.is_private else "public"
