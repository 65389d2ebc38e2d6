"""What panels post to the app."""

from dataclasses import dataclass

from textual.message import Message

from me.kernel.intents import Intent


@dataclass
class Intended(Message):
    intent: Intent


@dataclass
class Invoked(Message):
    """The operator chose an entry of the action table."""

    action: str
    arguments: tuple[str, ...] = ()
