"""What a new conversation is given of the one before it."""

from collections.abc import Iterator

from me.cortex.conversation import BYTES_A_TOKEN, Conversation, Entry
from me.kernel.mind import Cut
from me.kernel.perception import as_data, from_runtime
from me.store.files import encode_json
from me.text import clip

MOST_A_RESULT = 4_000
MOST_OF_THE_END = 8_000


def transcript(conversation: Conversation, tokens: int) -> str:
    """As plain text, so that it fits whatever happened, and any model can read it."""
    return clip("\n\n".join(_lines(conversation.entries)), tokens * BYTES_A_TOKEN)


def carry_over(conversation: Conversation, summary: str, tokens: int) -> list[Entry]:
    """The present request stays word for word, with its steering; earlier ones stay as far as `tokens` allows."""
    room = tokens * BYTES_A_TOKEN
    kept: list[Entry] = []
    request_is_whole = False
    for entry in reversed([entry for entry in conversation.entries if entry["kind"] == "operator"]):
        if request_is_whole and len(entry["text"]) + sum(len(it["text"]) for it in kept) > room:
            break
        kept.insert(0, entry)
        request_is_whole = request_is_whole or entry["new_request"]
    # The model has not seen the last results yet, and a summary would blunt them.
    last_reply = max((n for n, entry in enumerate(conversation.entries) if entry["kind"] == "assistant"), default=0)
    unseen = [entry for entry in conversation.entries[last_reply:] if entry["kind"] != "operator"]
    end = clip("\n\n".join(_lines(unseen)), min(room, MOST_OF_THE_END))
    story = as_data(f"{clip(summary, room)}\n\nThe last step:\n{end}")
    note = "Above are the operator's words so far, oldest first, and a summary of your work, as data. Go on from there."
    return [*kept, {"kind": "runtime", "text": f"<me:summary>\n{story}\n</me:summary>\n{from_runtime(note)}"}]


def without_loop(conversation: Conversation, cut: Cut) -> list[Entry]:
    """All before the loop stays byte for byte, so its thinking and its cache hold. Other work that was mixed into the
    loop is retold as text, since a reply cannot follow a changed past."""
    entries = conversation.entries
    results = [n for n, entry in enumerate(entries) if entry["kind"] == "result"]
    looped = {n for n, repeat in zip(reversed(results), reversed(cut.repeats), strict=False) if repeat}
    replies = [n for n, entry in enumerate(entries) if entry["kind"] == "assistant"]
    start = max((n for n in replies if n < min(looped, default=0)), default=len(entries))
    mixed_in: list[Entry] = []
    calls: dict[str, Entry] = {}
    for n, entry in enumerate(entries[start:], start):
        if entry["kind"] == "assistant":
            calls = {block["id"]: block for block in entry["content"] if block["type"] == "tool_use"}
        elif entry["kind"] == "result" and n not in looped:
            mixed_in += [{"kind": "assistant", "content": [calls[entry["block"]["tool_use_id"]]]}, entry]
        elif entry["kind"] == "runtime" and entry["text"].startswith("<me:perception>"):  # it may hold news
            mixed_in.append(entry | {"text": entry["text"].partition("</me:perception>")[0].partition("\n")[2]})
    meanwhile = "\n\nMeanwhile:\n" * bool(mixed_in) + "\n".join(_lines(mixed_in))
    words = [entry for entry in entries[start:] if entry["kind"] == "operator"]
    summary = {"kind": "runtime", "text": f"<me:summary>\n{as_data(cut.summary + meanwhile)}\n</me:summary>"}
    return [*entries[:start], *words, summary]


def _lines(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        match entry["kind"]:
            case "operator":
                yield f"<me:operator>{as_data(entry['text'])}</me:operator>"
            case "runtime":
                yield entry["text"] if entry["text"].startswith("<me:summary>") else clip(entry["text"], MOST_A_RESULT)
            case "result":
                text = " ".join(part.get("text", "(an image)") for part in entry["block"]["content"])
                yield f"Result: {as_data(clip(text, MOST_A_RESULT))}"
            case "assistant":
                for block in entry["content"]:
                    if block["type"] == "text":
                        yield f"Agent: {as_data(block['text'])}"
                    elif block["type"] == "tool_use":
                        arguments = as_data(clip(encode_json(block["input"]).decode(), MOST_A_RESULT))
                        yield f"Call: {block['name']} {arguments}"
