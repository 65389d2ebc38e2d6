"""Puts the trials to a model, and keeps the result."""

from collections.abc import Callable, Mapping

from me.cortex.conversation import estimate_tokens
from me.cortex.cortex import prompt
from me.cortex.model import Usage
from me.errors import Problem
from me.kernel.actions import Call
from me.kernel.mind import Overflow
from me.kernel.tools import Tool
from me.scaffold.evaluation.conclusions import conclude
from me.scaffold.evaluation.probes import trials
from me.scaffold.evaluation.subjects import Subject
from me.scaffold.evaluation.trial import Answer, Trial
from me.scaffold.handbook import Handbook
from me.scaffold.mender import TYPES
from me.scaffold.profiles import Profile, Score
from me.scaffold.repair import Schemas, repair
from me.store.document import Document
from me.text import timestamp

USUAL_REPLY_TOKENS = 200


class Examination:
    def __init__(self, subject: Subject, tools: Mapping[str, Tool], samples: int | None, reply_tokens: int) -> None:
        self.cut_off = 0
        """Replies that failed, and had reached the limit on their length."""
        self._subject, self._tools = subject, tools
        self._system = prompt("system")
        self._listed = {name: tool.schema for name, tool in tools.items() if tool.core}
        self._reply_tokens = reply_tokens
        self._opening = estimate_tokens([self._system, self._listed])
        handbook = Handbook()
        handbook.refresh()
        schemas = {name: tool.schema for name, tool in tools.items()}
        self.trials = trials(handbook, schemas, subject.model.input_room - self._opening, samples)

    @property
    def input_tokens(self) -> int:
        return sum(self._opening + estimate_tokens(trial.messages) for trial in self.trials)

    def price(self, *, at_most: bool) -> float | None:
        """Request by request, since a very long one has a higher rate."""
        output = self._reply_tokens if at_most else min(USUAL_REPLY_TOKENS, self._reply_tokens)
        each = self._subject.model.price(Usage(self.input_tokens // len(self.trials), output_tokens=output))
        return None if each is None else round(each * len(self.trials), 2)

    async def conduct(self, progress: Callable[[Trial, bool], None]) -> dict[str, Score]:
        scores: dict[str, Score] = {}
        for trial in self.trials:
            try:
                answer = await self._subject.reply(
                    self._system, list(self._listed.values()), trial.messages, self._reply_tokens
                )
            except Overflow:
                answer = Answer("", ())
            meant = (repair(call, Schemas(self._tools))[0] for call in answer.calls)
            passed = trial.grade(Answer(answer.text, tuple(filter(self._is_valid, meant))))
            self.cut_off += answer.cut_off and not passed
            score = scores.setdefault(trial.measure, Score())
            score.passed, score.samples = score.passed + passed, score.samples + 1
            progress(trial, passed)
        return scores

    def _is_valid(self, call: Call) -> bool:
        if call.name not in self._tools:
            return False
        schema = self._tools[call.name].schema["input_schema"]
        given, known = {key: it for key, it in call.arguments.items() if it is not None}, schema["properties"]
        return set(schema.get("required", ())) <= given.keys() and all(
            key in known and isinstance(it, TYPES.get(known[key].get("type"), object)) for key, it in given.items()
        )


def save(file: Document[Profile], model: str, scores: dict[str, Score]) -> None:
    """What the operator added to an earlier profile stays, unless it is something that was measured."""

    def write(profile: Profile) -> None:
        now = timestamp()
        for key, value in {"model": model, "evaluated_at": now, "scores": scores, **conclude(scores)}.items():
            setattr(profile, key, value)

    try:
        file.update(write)
    except OSError as error:
        raise Problem(f"{file.path} cannot be written: {error.strerror}. Check ME_HOME and its disk.") from None
