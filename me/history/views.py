"""A step, or the difference between two, as passages of text that the cockpit and the command line both show."""

import difflib
import json
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from me.errors import Problem
from me.history.past import Past, call_in
from me.text import counted

if TYPE_CHECKING:
    from me.history.screens import Picture

Tone = Literal["text", "heading", "muted", "operator", "warning", "error", "diff", "gauge"]
BAR = 20
MOST_LISTED = 100


class Passage(NamedTuple):
    """Its text is as recorded: whoever shows it makes it `visible`."""

    text: str
    tone: Tone = "text"
    picture: "Picture | None" = None
    """Stands for the text where colours can be shown."""


View = Sequence[Passage]


def happened(past: Past, step: int) -> View:
    passages = [passage for event in past.events(step) for passage in _told(event)]
    return passages or [Passage("Nothing was recorded of this step.", "muted")]


def _told(event: dict[str, Any]) -> Iterator[Passage]:
    text = event.get("text", "")
    match event.get("type"):
        case "heard":
            yield Passage(f"› {text}", "operator")
        case "replied":
            yield from [Passage(event.get("thinking", ""), "muted")] * bool(event.get("thinking"))
            yield from [Passage(text)] * bool(text)
        case "tool_started":
            yield Passage(call_in(event).gist, "heading")
        case "tool_finished":
            yield Passage(text, "error" if event.get("failed") else "text")
            yield from [Passage(event.get("diff", ""), "diff")] * bool(event.get("diff"))
        case "notice":
            yield Passage(f"{event.get('layer')}: {text}", "muted")
        case "asked":
            yield Passage(f"? {event.get('title')} {event.get('subject', '')}", "warning")
        case "answered":
            yield Passage(f"› {event.get('choice') or 'no answer'} {event.get('reason', '')}", "operator")
        case "run_ended" if event.get("ending") != "done":
            yield Passage(text, "warning")


class Spelled(Sequence[Passage]):
    """A request. It may have thousands of messages, so each is put into words only when it is looked at."""

    def __init__(self, request: dict[str, Any], first: int = 0, head: View = ()) -> None:
        self._messages, self._first = request["messages"], first
        parameters = {k: v for k, v in request.items() if k not in ("system", "tools", "messages")}
        self._head = head or [
            *(Passage("parameters", "heading"), Passage(_json(parameters))),
            *(Passage("system", "heading"), Passage(request["system"])),
            Passage(counted(len(request["tools"]), "tool"), "heading"),
            *(Passage(_json(tool)) for tool in request["tools"]),
        ]

    def __len__(self) -> int:
        return len(self._head) + 2 * (len(self._messages) - self._first)

    @overload
    def __getitem__(self, index: int) -> Passage: ...
    @overload
    def __getitem__(self, index: slice) -> View: ...
    def __getitem__(self, index: int | slice) -> Passage | View:
        if isinstance(index, slice):
            return [self[n] for n in range(len(self))[index]]
        if (at := range(len(self))[index]) < len(self._head):
            return self._head[at]
        number, is_body = divmod(at - len(self._head) + 2 * self._first, 2)
        message = self._messages[number]
        if is_body:
            return Passage("\n".join(map(_block, message["content"])))
        return Passage(f"{message['role']} · message {number + 1:,} of {len(self._messages):,}", "heading")


def _block(block: dict[str, Any]) -> str:
    match block:
        case {"type": "text", "text": text}:
            return str(text)
        case {"type": "thinking", "thinking": thought}:
            return f"[thinking] {thought}"
        case {"type": "tool_use", "id": call, "name": name, "input": given}:
            return f"[call {call}] {name} {_json(given)}"
        case {"type": "tool_result", "tool_use_id": call, "content": list(parts)}:
            return "\n".join([f"[{'error' if block.get('is_error') else 'result'} {call}]", *map(_block, parts)])
        case {"type": "image", "source": {"media_type": kind, "data": str(data)}}:
            return f"[image: {kind}, {len(data) * 3 // 4:,} bytes]"
    return _json(block)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def sent(past: Past, step: int) -> View:
    try:
        return Spelled(past.sent(step))
    except Problem as problem:
        path = past.steps.folder(step) / "input.txt"
        new = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
        return [Passage(str(problem), "muted"), *[Passage("new in this step", "heading"), Passage(new)] * bool(new)]


def screen(past: Past, step: int) -> View:
    passages = []
    for picture in past.screens(step):
        passages += [Passage(f"pane {picture.pane}", "heading"), *[Passage(picture.note, "muted")] * bool(picture.note)]
        passages += [Passage("\n".join(picture.lines), picture=picture)] * bool(picture.rows)
    return passages or [Passage("No screen was recorded at this step.", "muted")]


def gauges(past: Past, step: int) -> View:
    if not (state := past.state(step)):
        return [Passage("This step has not ended, so its gauges were not recorded.", "muted")]
    signals = state.get("somatic", {}).get("signals", {})
    bars = [Passage(f"{name:12}{it:.2f} {'━' * round(it * BAR):·<{BAR}}", "gauge") for name, it in signals.items()]
    return [*bars, *(Passage(f"{name:12}{value}") for name, value in _standing(state).items() if value)]


def _standing(state: dict[str, Any]) -> dict[str, str]:
    body, usage, working, place, posture = (
        state.get(key, {}) for key in ("somatic", "usage", "working_set", "location", "capabilities")
    )
    lists = {"goals": "goals", "tasks": "active_tasks", "questions": "pending_decisions", "open loops": "open_loops"}
    return {
        "body": body.get("mode", ""),
        "reflexes": ", ".join(body.get("reflexes", ())),
        "mode": posture.get("mode", ""),
        "model": usage.get("model", ""),
        "context": f"{usage['context_used']:,} of {usage['context_size']:,} tokens" if usage else "",
        "cost": "" if usage.get("cost") is None else f"${usage['cost']:.4f} since the launch",
        "directory": place.get("cwd", ""),
        "focus": working.get("focus", ""),
    } | {name: "; ".join(working.get(key, ())) for name, key in lists.items()}


def files(past: Past, step: int) -> View:
    return _changes(past, step, step, "This step changed no file.")


def _changes(past: Past, first: int, last: int, otherwise: str) -> View:
    try:
        diffs = past.diffs(first, last)
    except Problem as problem:
        return [Passage(str(problem), "muted")]
    passages = []
    for it in diffs:
        passages += [Passage(f"{it.change} {it.path}  {it.note or f'+{it.added} −{it.removed}'}", "heading")]
        passages += [Passage(it.text.rstrip("\n"), "diff")] * bool(it.text)
    return passages or [Passage(otherwise, "muted")]


def steps_between(past: Past, early: int, late: int) -> View:
    listed = [past.summary(n) for n in range(early + 1, min(late, early + MOST_LISTED) + 1)]
    more = [Passage(f"… and {late - early - MOST_LISTED:,} more", "muted")] * (late - early > MOST_LISTED)
    return [*(Passage(f"{it.step} {it.sign} {it.gist}", "error" if it.failed else "text") for it in listed), *more]


def sent_between(past: Past, early: int, late: int) -> View:
    try:
        before, after = past.sent(early), past.sent(late)
    except Problem as problem:
        return [Passage(str(problem), "muted")]
    pairs = zip(before["messages"], after["messages"], strict=False)
    shared = next(
        (n for n, (old, new) in enumerate(pairs) if old != new), min(len(before["messages"]), len(after["messages"]))
    )
    same_opening = all(before[key] == after[key] for key in ("system", "tools"))
    words = (
        f"The system prompt and tools {'are the same' if same_opening else 'differ'}. "
        f"Step {early} was sent {counted(len(before['messages']), 'message')}, and step {late} the first {shared:,} "
        "of those, and then:"
    )
    return Spelled(after, shared, [Passage(words, "muted")])


def screens_between(past: Past, early: int, late: int) -> View:
    old, new = ([line for it in screen(past, n) for line in it.text.split("\n")] for n in (early, late))
    diff = "\n".join(difflib.unified_diff(old, new, f"step {early}", f"step {late}", lineterm=""))
    return [Passage(diff, "diff") if diff else Passage("The screens are the same.", "muted")]


def gauges_between(past: Past, early: int, late: int) -> View:
    old, new = past.state(early), past.state(late)
    was, now = (it.get("somatic", {}).get("signals", {}) for it in (old, new))
    moves = [f"{name:12}{was[name]:.2f} → {it:.2f}  {it - was[name]:+.2f}" for name, it in now.items() if name in was]
    before, after = _standing(old), _standing(new)
    changes = [
        f"{name:12}{before[name] or 'none'} → {it or 'none'}" for name, it in after.items() if it != before[name]
    ]
    return [Passage(line) for line in moves + changes]


def files_between(past: Past, early: int, late: int) -> View:
    return _changes(past, early + 1, late, "The agent left the files the same.")


VIEWS: dict[str, tuple[Callable[[Past, int], View], Callable[[Past, int, int], View]]] = {
    "step": (happened, steps_between),
    "sent": (sent, sent_between),
    "screen": (screen, screens_between),
    "gauges": (gauges, gauges_between),
    "files": (files, files_between),
}


def view(past: Past, name: str, step: int, other: int | None = None) -> View:
    """Blocks. With another step, what changed from the earlier to the later."""
    one, two = VIEWS[name]
    return one(past, step) if other in (None, step) else two(past, *sorted((step, other or step)))
