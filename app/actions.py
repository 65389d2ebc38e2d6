"""The one table of what the operator can do. The keys, footer, help, palette and slash commands all come from it."""

from dataclasses import dataclass
from typing import Literal

Moment = Literal["idle", "working", "paused", "holding"]
TAKEOVER_KEY = "ctrl+t"


@dataclass(frozen=True)
class Act:
    name: str
    """The slash command. The cockpit's method is `action_` and this."""
    key: str | None
    label: str
    help: str
    footer: tuple[Moment, ...] = ()
    takes: str = ""
    """What follows the slash command."""


ALWAYS: tuple[Moment, ...] = ("idle", "working", "paused")
ACTS = (
    Act("interrupt", "escape", "interrupt", "Stop the agent at once", ("working", "paused")),
    Act("takeover", TAKEOVER_KEY, "take over", "Take the pane in view over, or hand it back", (*ALWAYS, "holding")),
    Act("pause", "f2", "pause", "Pause before the next step, or resume", ("working", "paused")),
    Act("step", "f3", "step", "Take one step, then pause", ("paused",)),
    Act("help", "f1", "help", "Show the keys and commands", ALWAYS),
    Act("palette", "ctrl+p", "commands", "Search the commands", ALWAYS),
    Act("quit", "ctrl+q", "quit", "Save, end every pane and leave", ("idle",)),
    Act("next", "f4", "next pane", "Show the next pane", ALWAYS),
    Act("shell", "ctrl+n", "own pane", "Open an unconfined pane that the agent cannot see", ("idle",)),
    Act("close", None, "close pane", "Close the pane in view, and end what runs in it"),
    Act("unfold", "ctrl+o", "unfold", "Unfold or fold all tool output and thinking", ALWAYS),
    Act("sidebar", "f6", "sidebar", "Go to the goals, sensors and reflexes, or back", ALWAYS),
    Act("diff", "f7", "diff", "Show what the last request, or a step, changed", ("idle",), takes="[STEP]"),
    Act("undo", "f8", "undo", "Go back to before the last request, or a step", ("idle",), takes="[STEP]"),
    Act("redo", None, "redo", "Take the last undo back"),
    Act("away", "f9", "away", "Keep held actions for later instead of asking, or return"),
    Act("held", None, "held actions", "Go through what was held while you were away"),
    Act("grant", None, "grant access", "Widen this workspace's sandbox; alone, list what lasts", takes="[WHAT]"),
    Act("revoke", None, "revoke", "Take back a grant or an always-allowed rule", takes="WHAT"),
    Act("trust", None, "rate a host", "Trust a host or container: low, medium or high", takes="HOST LEVEL"),
    Act("goal", None, "add a goal", "Add a goal to the working set", takes="TEXT"),
    Act("focus", None, "set the focus", "Say what should have the agent's attention", takes="TEXT"),
    Act("sensor", None, "add a sensor", "Have the agent watch a file or pattern", takes="PATH"),
    Act("release", None, "release reflexes", "Release a reflex, or all of them", takes="[NAME]"),
    Act("body", None, "show the body", "Show all of the body, with the evidence for its character"),
    Act("memory", None, "memory", "Search, read, edit and forget memories", takes="[QUERY]"),
    Act("sleep", None, "sleep", "Consolidate memory now"),
    Act("model", None, "choose a model", "Choose Claude with a key, or a local server"),
    Act("new", None, "new conversation", "Start a new conversation; the old one stays on disk"),
)
BY_NAME = {act.name: act for act in ACTS}
OTHER_KEYS = (
    ("enter", "Send; while the agent works, this steers it"),
    ("ctrl+j", "New line (also shift+enter, or \\ then enter)"),
    ("up, down", "Earlier prompts"),
    ("page up, down", "Scroll the conversation"),
    ("shift+page up", "Scroll a pane that you hold"),
    ("tab", "Move between panels"),
    ("ctrl+c", "Clear the prompt, else interrupt; twice quits"),
    ("drag", "Select and copy (with shift if a program has the mouse)"),
)


def hints(moment: Moment) -> tuple[tuple[str, str, str], ...]:
    other_way = {("takeover", "holding"): "hand back · all other keys go to the pane", ("pause", "paused"): "resume"}
    return tuple(
        (act.key.replace("escape", "esc"), other_way.get((act.name, moment), act.label), act.name)
        for act in ACTS
        if act.key and moment in act.footer
    )
