"""One run of a pipeline: from its input, within its budget, to its stream."""

import asyncio
import json
import math
import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from me.body.working_set import focusing
from me.cortex.conversation import estimate_tokens
from me.cortex.roster import LOCAL, Question, Roster, Said
from me.errors import Problem
from me.kernel.events import Event, Heard, StepStarted
from me.store.agent import AgentDirectory
from me.store.daemon_schemas import DaemonStatus, Group, Spending, Standing
from me.store.files import private_folder, write_atomically
from me.store.home import Home
from me.text import one_line
from me.unconscious.budgets import Accounts, Claim
from me.unconscious.catalogue import CRITICAL
from me.unconscious.daemon import Daemon
from me.unconscious.folder import Folder
from me.unconscious.prompting import NOTHING, SYSTEM, Gatherer, Material, NothingToRead
from me.unconscious.recent import Recent

MANUAL_FOCUS_SECONDS = 300
SHORTEST_OUTPUT, OUTPUTS_KEPT = 32, 3
LEAST_DATA = 300
"""Tokens beside a pipeline's own words."""
SAYS_NOTHING = re.compile(rf"\W*(?:(?i:{NOTHING})\W*$|{NOTHING}[*`\"']*(?:[.:,\n]| [-–—(]))")
"""Models often add why."""
NO_MODEL = "Daemons have no model. `me model setup` gives them a local one."
SHARED_SERVER = (
    "Sharing the agent's local server would evict its cache. `me model setup` gives daemons a model of their own."
)


class NoDaemonModel(NothingToRead):
    pass


class Turns:
    def __init__(
        self,
        home: Home,
        agent: AgentDirectory,
        folder: Folder,
        roster: Roster,
        gatherer: Gatherer,
        censor: Callable[[str], str],
    ) -> None:
        self.recent = Recent()
        self.status = DaemonStatus()
        self.accounts = Accounts(self.status.spent)
        self.step = 0
        self.cost = 0.0
        self.last_local: Said | None = None
        self._home, self._agent, self._folder = home, agent, folder
        self._roster, self._gatherer, self._censor = roster, gatherer, censor
        self._writer = ThreadPoolExecutor(1, "daemons")
        self._saved = b""

    def restore(self) -> None:
        """Blocks."""
        self.status = self._folder.status.value.model_copy(deep=True)
        self.accounts = Accounts(self.status.spent)

    def follow(self, event: Event) -> None:
        if isinstance(event, StepStarted):
            self.step = event.step
        elif isinstance(event, Heard) and self.recent.recalled:
            self.recent = Recent()
        self.recent.follow(event)

    async def recall(self) -> None:
        """What is asked for before this launch's first request is about the last work on record."""
        if not self.recent.request:
            past = await asyncio.to_thread(Recent.recall, self._agent.steps)
            self.recent = self.recent if self.recent.request else past
            self.step = self.step or await asyncio.to_thread(self._agent.steps.last)

    async def save(self, *entries: Mapping[str, object]) -> None:
        """Saves happen in order, and also when nobody waits for them any longer."""

        def write(status: bytes) -> None:
            if entries:
                self._folder.journal.add(*entries)
            if status != self._saved:
                write_atomically(self._folder.status.path, status)
                self._saved = status

        # With an indent, json takes several times as long, and this is on the event loop at every run.
        text = json.dumps(self.status.model_dump(), ensure_ascii=False, separators=(",\n", ": "))
        saved = asyncio.wrap_future(self._writer.submit(write, text.encode(errors="replace")))
        saved.add_done_callback(asyncio.Future.exception)  # or a failure that nobody waits for prints a traceback
        await asyncio.shield(saved)

    def default_model(self) -> str | None:
        """None while the main model's server has not been asked. A local model that fails is never replaced."""
        settings = self._home.settings.value
        if settings.daemon_model or settings.local_model:
            return settings.daemon_model or LOCAL
        if (claude := self._roster.main_is_claude()) is False:
            raise NoDaemonModel(SHARED_SERVER if self._roster.has_main() else NO_MODEL)
        return "haiku" if claude else None

    def identify(self, name: str) -> str:
        """Changes when the model behind the name does."""
        settings = self._home.settings.value
        return f"{name} {settings.local_model if name == LOCAL else settings.models.get(name)}"

    def claim(self, daemon: Daemon) -> Claim:
        pipeline, critical = daemon.definition.pipeline, daemon.name == CRITICAL
        group = self._folder.groups.value.groups.get(pipeline.group) or Group()
        priority = (not critical, group.priority, pipeline.priority)
        least = estimate_tokens(SYSTEM + pipeline.prompt) + LEAST_DATA
        return Claim(daemon.name, daemon.name if critical else pipeline.group, group, priority, daemon.share, least)

    async def is_superseded(self, daemon: Daemon) -> bool:
        """A hosted model is paid for whether or not it finishes."""
        return (
            bool(daemon.reading)
            and await self._model(daemon) == LOCAL
            and (await self._input(daemon, LOCAL))[1] != daemon.reading
        )

    async def take(self, daemon: Daemon, announce: Callable[[], None]) -> Said | None:
        """None if the input is as it was at the last run."""
        pipeline, record = daemon.definition.pipeline, daemon.record
        if pipeline.auto_apply_focus and self._focus_is_manual():
            raise NothingToRead("the focus was set by hand within five minutes")
        async with self.accounts.admitted(self.claim(daemon)) as spending:
            daemon.reading, question = "", None
            try:
                model = await self._model(daemon)
                material, digest = await self._input(daemon, model)
                if digest == record.last_input:
                    return None
                question, daemon.reading = self._question(daemon, material, spending.tokens), digest
                announce()
                said = await self._ask(model, question, spending)
            finally:
                daemon.reading = None
                spending.tokens *= question is not None
        text = self._censor(said.text).strip()
        text = "" if SAYS_NOTHING.match(text) else text
        entry = {"type": "run", "daemon": daemon.name, "step": self.step, "model": model, "relevance": daemon.share}
        entry |= {"system": SYSTEM, "prompt": question.text, "output": text, "tokens": spending.tokens}
        await asyncio.to_thread(self._publish, daemon, text, entry)
        record.runs, record.last_run, record.last_input = record.runs + 1, time.time(), digest
        record.output = one_line(text, 300)
        record.recent_outputs = [*record.recent_outputs, *filter(None, [record.output])][-OUTPUTS_KEPT:]
        return said

    def _question(self, daemon: Daemon, material: Material, allowance: int) -> Question:
        pipeline = daemon.definition.pipeline
        scaled = max(math.ceil(pipeline.max_tokens * daemon.share), SHORTEST_OUTPUT)
        output = max(min(scaled, pipeline.max_tokens, allowance // 2), 1)
        slot = f"{self._agent.id}:{daemon.name}"
        return Question(SYSTEM, material.prompt(allowance, output), output, pipeline.temperature, slot)

    async def _ask(self, model: str, question: Question, spending: Spending) -> Said:
        try:
            await self.save()  # with the whole allowance spent, so that no crash gives it back
            said = await self._roster.ask(model, question)
        except BaseException as error:
            spending.tokens = 0 if isinstance(error, Problem) else min(estimate_tokens(question.text), spending.tokens)
            raise
        spending.tokens = said.input_tokens + said.output_tokens or estimate_tokens(question.text + said.text)
        self.cost += said.cost
        self.last_local = said if model == LOCAL else self.last_local
        return said

    async def _model(self, daemon: Daemon) -> str:
        if model := daemon.definition.pipeline.model or self.default_model():
            return model
        await self._roster.meet_main()
        return self.default_model() or ""

    async def _input(self, daemon: Daemon, model: str) -> tuple[Material, str]:
        standing = self._folder.rewards.value.daemons.get(daemon.name) or Standing()
        known = {
            "request": self.recent.request,
            "focus": self._agent.focus.value.model_dump(),
            "daemon": {"name": daemon.name, "reward_weight": daemon.share, **standing.model_dump()},
        }
        material = await asyncio.to_thread(self._gatherer.gather, daemon.definition, known, self.recent.actions())
        return material, material.digest(daemon.definition.pipeline.model_dump_json(), self.identify(model))

    def _focus_is_manual(self) -> bool:
        """By the file's time, since someone who edits it does not update `changed_at`."""
        focus = self._agent.focus
        if focus.value.description in ("", self.status.applied_focus) or not focus.path.exists():
            return False
        return time.time() - focus.path.stat().st_mtime < MANUAL_FOCUS_SECONDS

    def _publish(self, daemon: Daemon, text: str, entry: dict[str, object]) -> None:
        stream = private_folder(self._folder.streams) / daemon.definition.output
        write_atomically(stream, f"{text}\n".encode(errors="replace"))
        self._folder.runs(daemon.name).add(entry)
        if text and daemon.definition.pipeline.auto_apply_focus:
            focus = one_line(text.partition("\n")[0], 200)
            if focus != self._agent.focus.value.description and not self._focus_is_manual():
                self.status.applied_focus = focus
                self._agent.focus.update(focusing(focus, daemon.name))
