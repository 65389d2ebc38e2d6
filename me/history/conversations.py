"""The conversations that the operator has had with an agent, each of which may span several files."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from me.cortex.conversation import Entry, conversation_files
from me.errors import Problem
from me.store.agent import AgentDirectory
from me.store.files import encode_json, read_lines, write_atomically
from me.text import one_line

TAKEN_UP = "The operator has come back to this conversation after others. The workspace may have changed meanwhile."


@dataclass
class Talk:
    first_step: int
    first_words: str
    file: Path
    """The newest, from which it goes on."""
    when: float
    spans: list[range] = field(default_factory=list)
    """Its steps. One that was left and taken up again has several spans."""


def talks_of(agent: AgentDirectory) -> list[Talk]:
    """Blocks. The one that --continue would take up comes last."""
    talks: dict[int, Talk] = {}
    starts: list[tuple[int, Talk]] = []
    for path in conversation_files(agent.conversations):
        with suppress(OSError):
            entries = read_lines(path)
            opening: Entry = next(entries, {})
            first = opening.get("first_step")
            start, when = opening.get("taken_up_at", first), path.stat().st_mtime
            if not (isinstance(first, int) and isinstance(start, int)):
                continue  # a damaged file cannot be taken up
            if not (talk := talks.pop(first, None)):
                words = next((str(it.get("text")) for it in entries if it.get("kind") == "operator"), "")
                talk = Talk(first, one_line(words, 200), path, when)
            talks[first], talk.file, talk.when = talk, path, when
            if not starts or starts[-1][1] is not talk:
                starts.append((start, talk))
    for (start, talk), (end, _) in pairwise([*starts, (agent.steps.last() + 1, None)]):
        if talk:
            talk.spans.append(range(start, end))
    return list(talks.values())


def take_up(agent: AgentDirectory, talk: Talk) -> None:
    """Blocks. Makes it the latest conversation, in a new file. The caller owns the agent."""
    latest = conversation_files(agent.conversations)[-1]
    if talk.file == latest:
        return
    opening, *entries = read_lines(talk.file)
    opening["taken_up_at"] = agent.steps.last() + 1
    write_lines(latest.with_name(f"{int(latest.stem) + 1:04d}.jsonl"), [opening, *entries])
    with suppress(Problem):  # an invalid inbox is reported at the launch
        agent.inbox.update(lambda it: it.news.append(TAKEN_UP))


def write_lines(path: Path, entries: list[Entry]) -> None:
    write_atomically(path, b"".join(encode_json(entry) + b"\n" for entry in entries))
