"""Continuous batching: every running request advances in each decode, from whatever prefix is cached."""

import base64
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from me.cortex.local.client import Generated
from me.cortex.local.helper.chat import Chat
from me.cortex.local.helper.engine import CELLS, SEQUENCES, Engine, Logits, Piece
from me.cortex.local.helper.job import Job
from me.cortex.local.helper.states import hidden_states

WORTH_SHARING = 16
"""Tokens that another sequence must be ahead by."""
SHORT_PROMPT = 64
CANDIDATES = 40
RECENT_STEPS = 128


@dataclass(eq=False)
class Lane:
    """One of llama.cpp's sequences, and the tokens that it has read."""

    sequence: int
    slot: str = ""
    tokens: list[int] = field(default_factory=list)
    last_used: float = 0.0


def common(first: list[int], second: list[int]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


class Batch:
    def __init__(self, model: Path) -> None:
        self._engine = Engine(model)
        self.close = self._engine.close
        try:
            self._chat = Chat(self._engine.vocabulary, model.name)
        except Exception:
            self.close()
            raise
        self.running: dict[Lane, Job] = {}
        self._lanes = [Lane(sequence) for sequence in range(SEQUENCES)]
        self._recent: deque[tuple[int, float]] = deque(maxlen=RECENT_STEPS)
        """Tokens written and seconds taken, by step."""
        self._random = np.random.default_rng()

    def hidden_states(self, text: str) -> list[str]:
        states = hidden_states(self._engine.model, self._engine.vocabulary.encode(text))
        return [base64.b64encode(layer.tobytes()).decode() for layer in states]

    def join(self, job: Job) -> bool:
        """False while there is no room. Cells are set aside for the whole answer, so a step never runs out."""
        request, context = job.request, self._engine.context_tokens
        if not job.prompt:
            job.most_output = max(1, min(request.max_tokens, context // 2))
            job.prompt = self._chat.prompt(request.system, request.user, context - job.most_output)
        idle = sorted((it for it in self._lanes if it not in self.running), key=lambda it: it.last_used)
        room = CELLS - sum(len(it.prompt) + it.most_output for it in (job, *self.running.values()))
        if not idle or room < 0:
            return False
        lane = next((it for it in reversed(idle) if it.slot == request.slot), idle[0])
        idle.remove(lane)
        while sum(len(it.tokens) for it in idle) > room:
            self._trim(idle.pop(0), 0)
        self._trim(lane, common(lane.tokens, job.prompt[:-1]))  # the last token is read again for its logits
        lane.slot, job.cached = request.slot, len(lane.tokens)
        self.running[lane] = job
        return True

    def step(self) -> None:
        for lane in [lane for lane, job in self.running.items() if job.abandoned]:
            self._leave(lane)
        try:
            if self.running:
                self._advance()
        except Exception as error:
            for lane in list(self.running):
                self._trim(lane, 0)
                self._leave(lane).outcome.set_exception(error)

    def _advance(self) -> None:
        began = time.monotonic()
        pieces = list(self._pieces())
        logits = self._engine.decode(pieces)
        for piece in pieces:
            self._lanes[piece.sequence].tokens += piece.tokens
        writing = {lane: job for lane, job in self.running.items() if lane.sequence in logits}
        for lane, job in writing.items():
            job.output.append(self._choose(logits[lane.sequence], job.request.temperature))
        self._recent.append((len(writing), time.monotonic() - began))
        for lane, job in writing.items():
            if (ended := self._engine.vocabulary.ends(job.output[-1])) or len(job.output) == job.most_output:
                generated = self._generated(job, job.output[:-1] if ended else job.output)
                self._leave(lane).outcome.set_result(generated)

    def _pieces(self) -> Iterator[Piece]:
        """A token for each answer under way, and prompts in the room that is left: short ones, then the oldest."""
        room = self._engine.step_tokens
        for lane, job in self.running.items():
            if job.output:
                room -= 1
                yield Piece(lane.sequence, len(lane.tokens), job.output[-1:], True)
        being_read: list[list[int]] = []
        queue = sorted(self.running.items(), key=lambda it: len(it[1].prompt) - len(it[0].tokens) > SHORT_PROMPT)
        for lane, job in queue:
            if job.output or not room:
                continue
            self._borrow(lane, job)
            start = len(lane.tokens)
            ahead = job.prompt[: start + WORTH_SHARING]
            if (
                len(ahead) < len(job.prompt)
                and self._engine.shares
                and any(it[: len(ahead)] == ahead for it in being_read)
            ):
                continue  # the next step can borrow what this one reads
            tokens = job.prompt[start : start + room]
            room -= len(tokens)
            being_read.append(job.prompt)
            yield Piece(lane.sequence, start, tokens, start + len(tokens) == len(job.prompt))

    def _borrow(self, lane: Lane, job: Job) -> None:
        """Take over a longer prefix that another lane has read."""
        wanted = job.prompt[:-1]
        count, lender = max(((common(it.tokens, wanted), it) for it in self._lanes), key=lambda pair: pair[0])
        gain = count - len(lane.tokens)
        if gain >= WORTH_SHARING and self._engine.shares and self._engine.can_resume(lender.sequence, count):
            self._engine.share(lender.sequence, lane.sequence, count)
            lane.tokens = wanted[:count]
            job.cached += gain

    def _choose(self, logits: Logits, temperature: float) -> int:
        if temperature <= 0:
            return int(logits.argmax())
        best = np.argpartition(logits, -CANDIDATES)[-CANDIDATES:]
        # The largest of the logits with Gumbel noise added is a draw from their softmax.
        return int(best[(logits[best] + temperature * self._random.gumbel(size=CANDIDATES)).argmax()])

    def _generated(self, job: Job, answer: list[int]) -> Generated:
        written, seconds = map(sum, zip(*self._recent, strict=True))
        return Generated(
            text=self._chat.answer(answer),
            input_tokens=len(job.prompt),
            cached_tokens=job.cached,
            output_tokens=len(job.output),
            seconds=time.monotonic() - job.arrived,
            device=self._engine.device,
            tokens_a_second=written / seconds,
        )

    def _trim(self, lane: Lane, keep: int) -> None:
        del lane.tokens[self._engine.trim(lane.sequence, keep) :]

    def _leave(self, lane: Lane) -> Job:
        lane.last_used = time.monotonic()
        return self.running.pop(lane)
