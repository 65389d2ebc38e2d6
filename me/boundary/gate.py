"""Decides what may run: in default mode, nothing that acts until the operator has said so."""

from collections.abc import Callable, Iterable

from me.kernel.actions import Action, Call, ReadsFile, RunsCommand, TypesInput, WritesFile
from me.kernel.events import Asked, Choice
from me.kernel.faculty import Faculty, Percept, Refused
from me.kernel.operator import Operator
from me.options import Mode

CHOICES = (Choice("y", "once", "allow once"), Choice("n", "no", "refuse", takes_reason=True))
MODES = {
    "plan": "plan: you may only read files",
    "default": "default: the operator approves each command and write",
    "unrestricted": "unrestricted: nothing is held for approval",
}


class Gate(Faculty):
    def __init__(self, mode: Callable[[], Mode], operator: Operator) -> None:
        self._mode = mode
        self._operator = operator

    def perceive(self) -> Iterable[Percept]:
        yield Percept("mode", MODES[self._mode()])

    async def before_tool(self, call: Call, action: Action) -> Action:
        match action.effect:
            case ReadsFile():
                return action
            case RunsCommand(command, pane):
                question = Asked("", f"Run this in {pane}?", CHOICES, command, "bash")
            case TypesInput(text, keys, pane):
                question = Asked("", f"Type this in {pane}?", CHOICES, " ".join((text, *keys)))
            case WritesFile(path, _, diff):
                question = Asked("", f"Write {path}?", CHOICES, diff, "diff")
        if self._mode() == "plan":
            raise Refused("Not done: plan mode only reads files.")
        if self._mode() == "default":
            answer = await self._operator.ask(question)
            if answer is None:
                self._operator.held += 1
                raise Refused("Not done: it needs the operator's approval, and nobody is here.")
            if answer.choice == "no":
                raise Refused(f"The operator refused. {answer.reason}".strip())
        return action
