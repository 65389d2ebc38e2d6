"""Ends loops in three tiers: it names the dead end, cuts the loop out of the conversation, and ends the turn."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from me.boundary.bookings import Account
from me.errors import Problem
from me.kernel.actions import Call, Result
from me.kernel.events import Emit, Event, Heard, Notice, RunEnded
from me.kernel.faculty import Advice, Faculty, Percept, Progress, Stop
from me.kernel.ledger import Ledger, Outcome
from me.kernel.mind import Cut
from me.kernel.operator import Operator
from me.scaffold.layers import Layers
from me.scaffold.lessons import Lessons
from me.scaffold.trail import Loop, Trail

NAMED, CUT, HALTED = 1, 2, 3
NEW_CALLS_TO_RECOVER = 5


@dataclass(frozen=True)
class Situation:
    """What the supervisor asks of the rest of the agent."""

    agent: str
    job_alive: Callable[[], bool]
    can_delegate: Callable[[], bool]
    standing: Callable[[], str]
    censor: Callable[[str], str]


@dataclass
class Episode:
    """From the first intervention until the agent is out."""

    loop: Loop
    tier: int = 0
    since: list[Outcome] = field(default_factory=list)
    """What was done after the loop's last round."""

    def mended_by(self, outcome: Outcome) -> bool:
        failing = {it.outcome.asked for it in self.loop.treads if it.outcome.failed}
        return not outcome.failed and outcome.asked in failing


class Supervisor(Faculty):
    def __init__(
        self,
        layers: Layers,
        ledger: Ledger,
        lessons: Lessons,
        checkpoints: Account,
        situation: Situation,
        operator: Operator,
        emit: Emit,
    ) -> None:
        self._layers, self._ledger, self._lessons, self._checkpoints = layers, ledger, lessons, checkpoints
        self._situation, self._operator, self._emit = situation, operator, emit
        self._advice: Advice | None = None
        self._cut: Cut | None = None
        self._halted = ""
        self._trail = Trail()
        self._episode: Episode | None = None
        self._worst: Loop | None = None
        """Of the loops seen in this step."""
        self._relapsed = False
        self._cut_before: set[int] = set()
        ledger.listeners.append(self._watch)

    @property
    def tier(self) -> int:
        return self._episode.tier if self._episode else 0

    async def before_step(self, progress: Progress) -> None:
        loop, relapsed, self._worst, self._relapsed = self._worst, self._relapsed, None, False
        if self._operator.has_words or not self._layers.on("supervisor"):
            self._advice = None
        elif relapsed and self._episode:
            self._episode.loop = loop or self._episode.loop
            raise self._halt(self._episode, "the failure came back after its loop was cut from the conversation")
        elif loop and self._tier_for(loop) > self.tier:
            self._escalate(loop)

    def cut(self) -> Cut | None:
        cut, self._cut = self._cut, None
        return cut

    def forget(self) -> None:
        self._trail.let_go()

    def perceive(self) -> Iterable[Percept]:
        halted, self._halted = self._halted, ""
        return [Percept("supervisor", f"Your last turn was ended, since {halted}.", news=True)] if halted else []

    def advise(self) -> Advice | None:
        return self._advice

    async def after_tool(self, call: Call, result: Result) -> Result:
        by_command = result.changed_files and not result.diff and not result.failed
        if by_command and self._ledger.changed_files_before(call):
            with suppress(Problem):
                diffs = await asyncio.to_thread(self._checkpoints.diff)
                self._ledger.explain_change(repr(diffs))
        return result

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard):
            self._start_afresh()
        elif isinstance(event, RunEnded) and event.ending == "done" and self._episode and self._episode.since:
            self._recover(self._episode, mended=False)

    def _start_afresh(self) -> None:
        self._wipe_the_count()
        self._episode = self._advice = self._cut = None
        self._lessons.give_up()

    def _wipe_the_count(self) -> None:
        self._trail, self._worst, self._relapsed, self._cut_before = Trail(), None, False, set()

    def _watch(self, outcome: Outcome, result: Result) -> None:
        if outcome.advanced:
            self._wipe_the_count()
            if self._episode:
                self._episode.tier = 0
        loop = self._trail.add(
            outcome, result, job_alive=self._situation.job_alive(), stuck=self._ledger.stuck, suspicious=self.tier > 0
        )
        if loop and loop.depth >= (self._worst.depth if self._worst else 0):
            self._worst = loop
        if episode := self._episode:
            self._follow_episode(episode, outcome)

    def _follow_episode(self, episode: Episode, outcome: Outcome) -> None:
        if outcome.fingerprint in episode.loop.results and not outcome.advanced:
            episode.since.clear()
            self._relapsed |= episode.tier == CUT and outcome.failed
        elif not self._trail.treads[-1].repeat or episode.mended_by(outcome):
            self._advice = None
            episode.since.append(outcome)
            if (mended := episode.mended_by(outcome)) or len(episode.since) >= NEW_CALLS_TO_RECOVER:
                self._recover(episode, mended=mended)

    def _recover(self, episode: Episode, *, mended: bool) -> None:
        self._episode, self._worst, self._relapsed, self._advice = None, None, False, None
        self._trail.calm()
        self._lessons.learn(episode.loop, episode.since, mended=mended)

    def _tier_for(self, loop: Loop) -> int:
        limits = self._layers.thresholds
        return sum(loop.depth >= limit for limit in (limits.dead_end, limits.surgery, limits.halt))

    def _escalate(self, loop: Loop) -> None:
        """One tier a step, however many calls a reply held, so that the model hears each before the next."""
        episode = self._episode = self._episode or Episode(loop)
        episode.loop, episode.tier = loop, episode.tier + 1
        self._lessons.suspect(loop)
        if episode.tier == NAMED:
            text = f"Dead end: {loop.headline}. {self._ways_out(loop)}"
            self._advice = Advice("supervisor", self._situation.censor(text), 7, loop.evidence)
        elif episode.tier == HALTED or loop.results <= self._cut_before:
            raise self._halt(episode, "neither a warning nor cutting it from the conversation ended the loop")
        else:
            self._cut_before |= loop.results
            repeats = self._trail.take_out(loop)
            self._cut = Cut(repeats, self._situation.censor(f"A loop was here: {loop.headline}.\n{loop.evidence}"))
            text = f"The loop was cut from the conversation: {loop.headline}. Going back to it ends your turn."
            self._advice = Advice(
                "supervisor", self._situation.censor(f"{text} {self._ways_out(loop)}"), 8, loop.evidence
            )

    def _ways_out(self, loop: Loop) -> str:
        if any(it.outcome.failed for it in loop.treads):
            ways = ["Find the cause, take another way, or say what blocks you.", self._layers.avoid]
        elif all(it.weight == 1 for it in loop.treads):
            ways = ["If the job is alive, wait for its end with read_output and a long wait. If it hangs, end it."]
        else:
            ways = ["It will not change. Use what you have: take the next step, or answer."]
        ways.append("spawn_child_agent can give this part a fresh mind." * self._situation.can_delegate())
        return " ".join(filter(None, ways))

    def _halt(self, episode: Episode, why: str) -> Stop:
        episode.tier, self._advice, censor = HALTED, None, self._situation.censor
        self._halted, evidence = censor(episode.loop.headline), censor(episode.loop.evidence)
        self._emit(Notice("supervisor", f"Ended the turn: {why}.", "warning", evidence))
        return Stop(f"Stopped in a loop: {self._halted}.\n{evidence}\n{self._situation.standing()}")
