"""A named terminal that outlives its shells, and that either the agent or the operator holds."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from me.limbs.capture import Capture
from me.limbs.display import Display
from me.limbs.launch import Launcher
from me.limbs.plain import plain
from me.limbs.screen.interface import Screen
from me.limbs.shell import Job, Phase, Shell
from me.limbs.waiting import Stance
from me.limbs.whereabouts import FindGateway

# Leaves whatever modes a dead program had set, and keeps the scrollback.
FRESH_LINE = b"\x18\x1b[?1047l\x1b[?1l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?2004l\x1b[?25h\x1b[0m\r\n"
FIRST_LOOK = 0.008
SLOWEST_LOOK = 0.25
ECHO_GRACE = 0.03
ANIMATION_SECONDS = 1.0
PATTERN_WINDOW = 256 << 10


class Rest(Enum):
    """Why a wait on a pane came to an end."""

    ENDED = auto()
    WAITING = auto()
    PASSWORD = auto()
    UNFINISHED = auto()
    MATCHED = auto()
    TIMEOUT = auto()


class Pane:
    def __init__(
        self,
        name: str,
        screen: Screen,
        launch: Launcher,
        cwd: Path,
        changed: Callable[[], None],
        find_gateway: FindGateway,
        *,
        private: bool,
    ) -> None:
        self.private = private
        """The operator's own: the agent neither sees nor uses it."""
        self.loan: Launcher | None = None
        """Set by the boundary while a command is approved to run in another shell than the pane's own."""
        self._own_shell: Shell | None = None
        self._closing: set[asyncio.Task[None]] = set()
        self.name = name
        self.display = Display(screen)
        self.watchers: list[Callable[[], None]] = [changed]
        """Called on the event loop when the screen or the state may have changed."""
        self.held_by_operator = False
        self.needs_operator = False
        self.operator_inputs = 0
        """Only how often the operator typed is known, never what."""
        self.open_job: Job | None = None
        """A command that the agent left running, and whose end it has yet to hear of."""
        self.long_output: Capture | None = None
        self._launch = launch
        self._find_gateway = find_gateway
        self._home = cwd
        self._loop = asyncio.get_running_loop()
        self._change = asyncio.Event()
        self._announced = False
        self.shell = self._start(launch, cwd, b"")

    def resize(self, columns: int, rows: int) -> None:
        with self.display.held() as screen:
            if screen.size == (columns, rows):
                return
            screen.resize(columns, rows)
        for shell in self._shells():
            shell.pty.resize(columns, rows)

    def type_as_operator(self, data: bytes) -> None:
        if self.held_by_operator and data:
            self.operator_inputs += 1
            self.shell.line_is_agents = False
            self.shell.write(data)

    def take_over(self) -> None:
        self.held_by_operator = True
        self.shell.witness = Capture()
        self.announce()

    def hand_back(self) -> Capture:
        """Gives what the pane showed meanwhile."""
        seen, self.shell.witness = self.shell.witness, None
        self.held_by_operator = False
        self.announce()
        return seen or Capture()

    @property
    def on_loan(self) -> bool:
        return self._own_shell is not None

    async def loan_settled(self, seconds: float) -> None:
        """A lent shell ends with its command, unless that command is an ssh whose prompt we have just reached."""
        await self.until(
            lambda: not self.on_loan or self.shell.job.status is None or bool(self.shell.gateway()), seconds
        )

    def borrow(self, launch: Launcher) -> None:
        """Put another shell on this screen for one command. The pane's own waits, and is never widened."""
        lent = self._start(launch, self.shell.cwd, b"\r\x1b[K")
        lent.witness = self.shell.witness
        self._own_shell, self.shell = self.shell, lent

    async def restart(self, launch: Launcher | None = None) -> None:
        old = self._own_shell or self.shell
        self.shell, lent, self._own_shell = old, self.shell, None
        await asyncio.gather(old.pty.close(), lent.pty.close())
        if self.shell is old:
            cwd = next(it for it in (old.own_cwd, self._home, Path("/")) if it.is_dir())
            self.shell = self._start(launch or self._launch, cwd, FRESH_LINE)
            self.shell.witness = lent.witness
            self.announce()

    async def close(self) -> None:
        await asyncio.gather(*(shell.pty.close() for shell in self._shells()), *self._closing)

    async def until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._change.wait()
        return condition()

    async def hush(self) -> None:
        """Give the program the moment that it needs to take in what was just typed."""
        shell = self.shell
        await self.until(lambda: shell.last_output > shell.last_input, ECHO_GRACE / 2)
        for _ in range(10):
            heard = shell.last_output
            more = await self.until(lambda: shell.last_output > heard, FIRST_LOOK)  # noqa: B023
            if shell.pty.closed or not (more or shell.pty.in_transit()):
                return

    async def settle(self, seconds: float, *, pattern: re.Pattern[str] | None = None, since: float = 0.0) -> Rest:
        """Wait for the present job to end, want input or print the pattern. A wait begun before `since` is old."""
        shell, job, began = self.shell, self.shell.job, time.monotonic()
        searched = job.input_at
        while True:
            change = self._change
            if pattern and searched < (size := job.output.size):
                if pattern.search(await asyncio.to_thread(_window, job.output, job.input_at, searched, size)):
                    return Rest.MATCHED if job.status is None else Rest.ENDED
                searched = min(size, searched + PATTERN_WINDOW)
                if searched < size and time.monotonic() < began + seconds:
                    continue
            if job.status is not None:
                return Rest.ENDED
            if shell.phase is Phase.UNFINISHED:
                return Rest.UNFINISHED
            now = time.monotonic()
            quiet = now - max(shell.last_output, shell.last_input)
            if shell.phase is Phase.RUNNING and shell.last_output >= since and not shell.adopting:
                rest = self._look(quiet, now - began, certain_only=pattern is not None)
                if rest is Rest.WAITING and shell.adopt():
                    continue
                if rest and job.status is None:
                    return rest
            if now >= began + seconds and not shell.adopting:
                return Rest.TIMEOUT
            # No event says that a process has begun to read, so we look again, less often as the silence grows.
            soonest = _leeway(now - began)
            pause = min(max(FIRST_LOOK - quiet, quiet / 4, soonest), SLOWEST_LOOK, max(began + seconds - now, 0.004))
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await change.wait()

    def announce(self) -> None:
        """May be called from any thread. Calls made before the loop gets to it count as one."""
        if not self._announced:
            self._announced = True
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._tell_watchers)

    def _look(self, quiet: float, waited: float, *, certain_only: bool) -> Rest | None:
        shell = self.shell
        animated = waited > ANIMATION_SECONDS and self.display.modes.alternate_screen
        # Until something comes back, the program may still be blocked where it was before our input.
        least = ECHO_GRACE if shell.last_input > shell.last_output else max(FIRST_LOOK, _leeway(waited) / 2)
        if shell.pty.closed or (quiet < least and not animated):
            return None
        heard, signs = shell.last_output, shell.signs()
        patience = signs.patience()
        still = patience is not None and quiet >= patience and not shell.pty.in_transit() and heard == shell.last_output
        if patience is None or not (still or animated):
            return None
        if signs.asks_for_password:
            return Rest.PASSWORD
        return None if certain_only and signs.stance is not Stance.READS_TERMINAL else Rest.WAITING

    def _shells(self) -> list[Shell]:
        return [shell for shell in (self.shell, self._own_shell) if shell]

    def _start(self, launch: Launcher, cwd: Path, banner: bytes) -> Shell:
        return Shell(lambda nonce: launch(cwd, nonce), self.display, self.announce, self._find_gateway, banner)

    def _end_loan(self, own: Shell) -> None:
        lent, self.shell, self._own_shell = self.shell, own, None
        own.witness, lent.job.ended_jobs = lent.witness, lent.background_jobs > 0
        closing = asyncio.create_task(lent.pty.close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
        if own.phase is Phase.READY:
            own.catch_up(lent.changes())

    def _tell_watchers(self) -> None:
        self._announced = False
        if self._own_shell and self.shell.phase is Phase.DEAD:
            self._end_loan(self._own_shell)
        change, self._change = self._change, asyncio.Event()
        change.set()
        for watcher in self.watchers:
            watcher()


def _leeway(waited: float) -> float:
    """The longer a job has run, the less a moment matters, and a look at its processes is not cheap."""
    return min(max((waited - 0.2) / 4, 0.004), 0.06)


def _window(output: Capture, first: int, start: int, end: int) -> str:
    """The next stretch to search, with enough before it for a match that a read cut in two."""
    return plain(output.read(max(first, start - 4096), min(end, start + PATTERN_WINDOW)) + b"\n.")[:-2]
