"""One shell process, and where it stands: followed through the marks in its output."""

import asyncio
import secrets
import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from me.limbs import waiting
from me.limbs.capture import Capture
from me.limbs.display import Display
from me.limbs.exports import read_exports
from me.limbs.launch import HOOKS, SHELLS, Launch
from me.limbs.marks import Mark, MarkScanner
from me.limbs.processes import command_line
from me.limbs.pty import Pty
from me.limbs.screen.input import encode_paste
from me.limbs.screen.interface import Modes

SET_ASIDE = b"\x1b[7777~"
CTRL_C = b"\x03"
CLEAR_LINE = b"\x05\x15"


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
    status: int | None = None
    pipe_statuses: tuple[int, ...] = ()
    told_up_to: int = 0
    input_at: int = 0
    adoption_tried: bool = False
    ended_shell: bool = False


class Shell:
    """The reader's thread moves the phase on; `changed` is then called on that thread."""

    def __init__(
        self, launch: Callable[[str], Launch], display: Display, changed: Callable[[], None], *, banner: bytes = b""
    ) -> None:
        self._nonce = secrets.token_hex(6)
        start = launch(self._nonce)
        self.cwd, self.terms = start.cwd, start.terms
        self.carries = "ME_CARRIED" in start.env
        """Whether it began with another shell's environment."""
        self.background_jobs = 0
        self.may_adopt = True
        self.line_is_agents = False
        """Whether all that stands at the prompt was typed there by the agent."""
        self._exports = ""
        self.phase = Phase.RUNNING
        self.has_prompted = False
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
        self.pty.start_reading()

    def send(self, command: str) -> Job:
        """Paste a command at the prompt. Typed as keys, its tabs would complete and its lines would feed `read`."""
        self.job, self._sink, self.phase = Job(command), None, Phase.SENT
        self.write(SET_ASIDE + encode_paste(command, Modes(bracketed_paste=True)) + b"\r")
        return self.job

    def interrupt(self) -> None:
        """A ctrl+c that falls between two commands of a list is lost, so the next one gets its own."""
        job, receivers = self.job, self.foreground()

        def again() -> None:
            if self.job is job and job.status is None and self.foreground() != receivers:
                self.write(CTRL_C)

        self.write(CTRL_C)
        self._loop.call_later(0.05, again)

    def draw_prompt(self) -> None:
        """An empty line gets a new prompt. It is no job, so the last one stays."""
        self._sink, self.phase = None, Phase.PROMPTING
        self.write(SET_ASIDE + b"\r")

    def write(self, data: bytes) -> None:
        self.last_input = time.monotonic()
        self.job.input_at = self.job.output.size
        self.pty.write(data)

    def environment(self) -> Mapping[str, str]:
        """The exported variables at the last prompt."""
        return read_exports(self._exports)

    def foreground(self) -> list[int]:
        return [0] if self.pty.closed else waiting.foreground(self.pty.pid, self.pty.foreground_group())

    def program(self) -> list[str]:
        """The command line of the innermost program in the foreground."""
        return command_line(self.foreground()[-1])

    def programs(self) -> list[list[str]]:
        """The command lines of all in the foreground, outermost first."""
        return [argv for pid in self.foreground() if (argv := command_line(pid))]

    def signs(self) -> waiting.Signs:
        line_mode, echoes = self.pty.line_discipline()
        stance = waiting.stance(self.foreground(), self.pty.slave)
        return waiting.Signs(
            stance, line_mode, echoes, self._display.modes.alternate_screen, self._display.before_cursor()
        )

    def adopt(self) -> bool:
        """If a bash or zsh without our hooks is at its prompt (nested, or after `exec`), give it them."""
        words = set((self.job.command or "").replace(";", " ").split())
        if not (self._editing and self.may_adopt) or words & {"read", "vared"}:
            return False
        program, *arguments = self.program() or [""]
        name = Path(program).name.lstrip("-")
        operands = [it for it in arguments if not it.startswith("-")][arguments.count("--rcfile") :]
        if name not in SHELLS or operands or self.job.adoption_tried:
            return False
        self.job.adoption_tried = True
        self._sink, self.phase, self._editing = None, Phase.RUNNING, False
        self.write(CLEAR_LINE + f" source {shlex.quote(str(HOOKS / f'hooks.{name}'))} {self._nonce}\r".encode())
        return True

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
            case "l", Phase.READY:
                self.job = Job(None)
                self._sink, self.phase = self.job.output, Phase.RUNNING
            case "l", Phase.SENT | Phase.UNFINISHED:
                self._sink, self.phase = self.job.output, Phase.RUNNING
            case "h", Phase.PROMPTING:
                self._sink, self.phase = self.job.afterwards, Phase.READY
                self.has_prompted = True
            case "P", Phase.RUNNING:
                self._sink, self.phase = None, Phase.UNFINISHED
            case "E", Phase.RUNNING:
                self._sink = None
            case "V", _:
                self._exports = mark.fields
            case "D", _ if self.phase is not Phase.SENT:
                self._end_job(mark.fields)
        if mark.kind in "hl":
            self._editing = mark.kind == "h"

    def _end_job(self, fields: str) -> None:
        status, statuses, jobs, cwd = [*fields.split(";", 3), "", "", ""][:4]
        self.background_jobs, self.line_is_agents = int(jobs) if jobs.isdecimal() else 0, False
        self._sink, self.phase, self.cwd = None, Phase.PROMPTING, Path(cwd or self.cwd)
        if self.job.status is None:
            self.job.pipe_statuses = tuple(int(it) for it in statuses.split(",") if it.isdecimal())
            self.job.status = int(status) if status.isdecimal() else 1
