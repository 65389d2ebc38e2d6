"""One shell process, and where it stands: followed through the marks in its output."""

import asyncio
import os
import secrets
import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from me.limbs import adoption, waiting
from me.limbs.capture import Capture
from me.limbs.display import Display
from me.limbs.exports import ShellState, read_state
from me.limbs.launch import SHELLS, Launch, assignments
from me.limbs.marks import Mark, MarkScanner
from me.limbs.processes import command_line
from me.limbs.pty import Pty
from me.limbs.screen.input import encode_paste
from me.limbs.screen.interface import Modes
from me.limbs.whereabouts import FindGateway, Gateway, Whereabouts

SET_ASIDE = b"\x1b[7777~"
CTRL_C = b"\x03"
CLEAR_LINE = b"\x05\x15"
ADOPTION_SECONDS = 2.0
INTERRUPT_CHECKS = (0.05, 0.25, 1.0)


class Phase(Enum):
    READY = auto()
    SENT = auto()
    """A command is on its way into the line editor."""
    RUNNING = auto()
    UNFINISHED = auto()
    """The shell wants the rest of a command: a quote, bracket or heredoc is open."""
    PROMPTING = auto()
    """The command has ended and the line editor is not yet reading."""
    DEAD = auto()


@dataclass(eq=False)
class Job:
    command: str | None
    """None for one that the agent did not start with run_command."""
    output: Capture = field(default_factory=Capture)
    afterwards: Capture = field(default_factory=Capture)
    """What reached the terminal between its end and the next command: the output of background jobs."""
    began: float = field(default_factory=time.monotonic)
    status: int | None = None
    pipe_statuses: tuple[int, ...] = ()
    told_up_to: int = 0
    told_screen: str = ""
    told_full_screen: bool = False
    input_at: int = 0
    adoption_tried: bool = False
    ended_shell: bool = False
    ended_jobs: bool = False
    """Whether it left background jobs in a lent shell, which ended with it."""
    waits: bool = False
    """For input, when last looked at."""


class Shell:
    """The reader's thread moves the phase on; `changed` is then called on that thread."""

    def __init__(
        self,
        launch: Callable[[str], Launch],
        display: Display,
        changed: Callable[[], None],
        find_gateway: FindGateway,
        banner: bytes,
    ) -> None:
        self._nonce = secrets.token_hex(6)
        start = launch(self._nonce)
        self.cwd, self.terms = start.cwd, start.terms
        self.carries = "ME_CARRIED" in start.env
        """Whether it began with another shell's environment."""
        self.background_jobs = 0
        self.own_cwd = start.cwd
        """`cwd` follows a nested or remote shell; this does not."""
        self.whereabouts = Whereabouts()
        self.is_lent = bool(start.env.get("ME_LENT"))
        self._find_gateway = find_gateway
        self._own_group: int | None = None
        self._prompted_group: int | None = None
        self._gateway: tuple[list[int], Gateway | None] = [], None
        self.line_is_agents = False
        """Whether all that stands at the prompt was typed there by the agent."""
        self._exports = ""
        self._first = start.cwd, ""
        self.phase = Phase.RUNNING
        self.has_prompted = self.adopting = self.is_plain_sh = False
        self.job = Job(None)
        self.witness: Capture | None = None
        self.last_output = self.last_input = time.monotonic()
        self._display = display
        self._changed = changed
        self._loop = asyncio.get_running_loop()
        self._scanner = MarkScanner(self._nonce)
        self._sink: Capture | None = self.job.output
        self._editing = False
        display.feed(banner)
        self.pty = Pty(start, display.size, self._take_output, self._take_exit)
        self.terminal = os.ttyname(self.pty.slave).removeprefix("/dev/")
        self.pty.start_reading()

    def send(self, command: str) -> Job:
        """Paste a command at the prompt. Typed as keys, its tabs would complete and its lines would feed `read`."""
        pasted = SET_ASIDE + encode_paste(command, Modes(bracketed_paste=True)) + b"\r"
        keys = adoption.for_plain_sh(command, self._nonce) if self.is_plain_sh else pasted
        self.job, self._sink, self.phase = Job(command), None, Phase.SENT
        self.write(keys)
        return self.job

    def interrupt(self) -> None:
        """A ctrl+c that falls between two commands of a list is lost, so the next one gets its own. No program gets a
        second, which would cut its clean-up short."""
        job, reached = self.job, [self._leader()]

        def again() -> None:
            if self.job is job and job.status is None and (leader := self._leader()) and leader not in reached:
                reached.append(leader)
                self.write(CTRL_C)

        self.write(CTRL_C)
        for seconds in INTERRUPT_CHECKS:
            self._loop.call_later(seconds, again)

    def catch_up(self, commands: list[str]) -> None:
        """Run these, or nothing, for a new prompt. It is no job, so the last one stays."""
        self._sink, self.phase = None, Phase.PROMPTING
        self.write(SET_ASIDE + encode_paste("; ".join(commands), Modes(bracketed_paste=True)) + b"\r")

    def write(self, data: bytes) -> None:
        if self.is_plain_sh and self.phase is Phase.READY and b"\r" in data:
            self._follow(Mark("C"))  # it has no line editor to tell us
        self.last_input = time.monotonic()
        self.job.input_at = self.job.output.size
        self.pty.write(data)

    def state(self) -> ShellState:
        """At the last prompt."""
        return read_state(self._exports)

    def environment(self) -> Mapping[str, str]:
        return self.state().variables

    def changes(self) -> list[str]:
        """Commands that would repeat in another shell what has become of this one's directory and variables."""
        if self._prompted_group != self._own_group or not self.has_prompted:
            return []
        moved = [f"cd -- {shlex.quote(str(self.cwd))}"] * (self.cwd != self._first[0])
        return moved + assignments(read_state(self._first[1]).variables, self.environment(), all_of_them=False)

    def foreground(self) -> list[int]:
        return [0] if self.pty.closed else waiting.foreground(self.pty.pid, self.pty.foreground_group())

    def program(self) -> list[str]:
        """The command line of the innermost program in the foreground."""
        return command_line(self.foreground()[-1])

    def gateway(self) -> Gateway | None:
        """Found from our own machine's processes, and never from what a shell says."""
        if self.pty.closed or (self._own_group in (None, self.pty.foreground_group()) and self.job.status is not None):
            return None
        if (pids := self.foreground()) != self._gateway[0] or not self._gateway[1]:
            self._gateway = pids, self._find_gateway([argv for pid in pids if (argv := command_line(pid))])
        return self._gateway[1]

    @property
    def reports_from_afar(self) -> bool:
        """Whether the last prompt came through the gateway that is in the foreground now."""
        return self.gateway() is not None and self._prompted_group == self.pty.foreground_group()

    @property
    def known_cwd(self) -> str:
        return "?" if self.gateway() and not self.reports_from_afar else str(self.cwd)

    def signs(self) -> waiting.Signs:
        line_mode, echoes = self.pty.line_discipline()
        stance, modes = waiting.stance(self.foreground(), self.pty.slave), self._display.modes
        relayed = self.reports_from_afar and not self._editing
        return waiting.Signs(stance, line_mode, echoes, modes.alternate_screen, self._display.before_cursor(), relayed)

    def adopt(self) -> bool:
        """If a shell without our hooks seems to be at its prompt, offer it them."""
        if self.job.adoption_tried or self._display.modes.alternate_screen:
            return False
        if gateway := self.gateway():
            command_there = (self.job.command or "") if self.reports_from_afar else None
            fits = adoption.is_remote_shell(gateway, self._display.before_cursor(), command_there)
        else:
            fits = (
                self._editing and not self.is_lent and adoption.is_local_shell(self.program(), self.job.command or "")
            )
        if fits:
            self.job.adoption_tried = True
            self._sink, self.adopting = None, True
            self.write(CLEAR_LINE * self._editing + adoption.greeting(self._nonce))
            self._loop.call_later(ADOPTION_SECONDS, self._give_up_adoption, self.job)
        return fits

    def _leader(self) -> tuple[int, list[str]] | None:
        """Of the command in the foreground. Its command line changes when it starts, and is empty once it has ended."""
        group = 0 if self.pty.closed else self.pty.foreground_group()
        argv = command_line(group) if group not in (0, self._own_group, self._prompted_group) else []
        return (group, argv) if argv else None

    def _give_up_adoption(self, job: Job) -> None:
        if self.job is job and job.status is None:
            self._sink, self.adopting = job.output, False
            self._changed()

    def _take_output(self, data: bytes) -> None:
        for piece in self._scanner.scan(data):
            if isinstance(piece, Mark):
                self._follow(piece)
            elif piece:
                self._show(piece)
        self.last_output = time.monotonic()
        self._changed()

    def _show(self, data: bytes) -> None:
        for capture in (self._sink, self.witness):
            if capture:
                capture.add(data)
        if answers := self._display.feed(data):
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self.pty.write, answers)

    def _take_exit(self, returncode: int) -> None:
        self.phase = Phase.DEAD
        if self.job.status is None:
            self.job.ended_shell = True
            self.job.status = returncode if returncode >= 0 else 128 - returncode
        self._changed()

    def _follow(self, mark: Mark) -> None:
        match mark.kind, self.phase:
            case "l" | "C", Phase.READY:
                self.job = Job(None)
                self._sink, self.phase = self.job.output, Phase.RUNNING
            case "l" | "C", Phase.SENT | Phase.UNFINISHED:
                self._sink, self.phase = self.job.output, Phase.RUNNING
            case "h" | "R", Phase.PROMPTING:
                self.is_plain_sh = mark.kind == "R"
                self._exports = "" if self.is_plain_sh else self._exports
                self._sink, self.phase = self.job.afterwards, Phase.READY
                self.has_prompted, self.adopting = True, False
            case "P", Phase.RUNNING:
                self._sink, self.phase = None, Phase.UNFINISHED
            case "E", Phase.RUNNING:
                self._sink = None
            case "S", Phase.RUNNING if mark.fields in SHELLS:
                self._loop.call_soon_threadsafe(self.write, adoption.hooks_for(mark.fields, self._nonce))
            case "L", _:
                self.whereabouts = Whereabouts.read(mark.fields)
            case "V", _:
                self._exports, self._first = mark.fields, (self._first[0], self._first[1] or mark.fields)
            case "D", _ if self.phase is not Phase.SENT:
                self._end_job(mark.fields)
        if mark.kind in "hl":
            self._editing = mark.kind == "h"

    def _end_job(self, fields: str) -> None:
        status, statuses, jobs, cwd = [*fields.split(";", 3), "", "", ""][:4]
        self.background_jobs, self.line_is_agents = int(jobs) if jobs.isdecimal() else 0, False
        self._sink, self.phase, self.cwd = None, Phase.PROMPTING, Path(cwd or self.cwd)
        with suppress(OSError):
            self._prompted_group = self.pty.foreground_group()
        self._own_group = self._own_group or self._prompted_group
        if self._prompted_group == self._own_group:
            self.own_cwd = self.cwd
            self.phase = Phase.DEAD if self.is_lent and self.has_prompted else self.phase
        if self.job.status is None:
            self.job.pipe_statuses = tuple(int(it) for it in statuses.split(",") if it.isdecimal())
            self.job.status = int(status) if status.isdecimal() else 1
