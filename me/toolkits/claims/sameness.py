"""Whether two claims are one. Embeddings cannot tell: they put a claim and its opposite side by side."""

import heapq
import re
from collections.abc import Mapping
from dataclasses import dataclass

from me.memory.wording import signature
from me.text import stems
from me.toolkits.claims.records import Claim, digest

COMPARED = 2_000
"""A topic's latest claims. An older one is still joined by the same words, since they make its id."""
NEAREST = 8
NUMBER_WORDS = "zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand|[mb]illion|twice|half"
FIGURE = re.compile(rf"(?:[<>≤≥]=? ?|(?<!\w)-)?\d(?:\w|[.,:+-](?=\w))*|\b(?:{NUMBER_WORDS})\b")
NEGATION = re.compile(r"\b(?:no longer|not|no|never|none|nor|neither|without|cannot|\w+n['’]t|den(?:y|ies|ied))\b")
DENYING_PREFIX = re.compile(r"(?:un|non|in|im|ir|dis|de)(.{4,})")


def particulars(text: str) -> tuple[list[str], int]:
    """Its numbers and versions in order, and how often it negates."""
    text = text.casefold()
    return [re.sub(r" |,(?=\d{3}\b)", "", it) for it in FIGURE.findall(text)], len(NEGATION.findall(text))


def may_be_one(text: str, other: str) -> bool:
    """A check on whoever says that they are."""
    mine, theirs = (set(re.findall(r"\w+", it.casefold().replace("non-", "non"))) for it in (text, other))
    denied = any(
        (root := DENYING_PREFIX.fullmatch(word)) and {root[1], f"en{root[1]}", f"in{root[1]}"} & (those - these)
        for these, those in ((mine, theirs), (theirs, mine))
        for word in these - those
    )
    return particulars(text) == particulars(other) and not denied and bool(stems(text) & stems(other))


def subject(text: str) -> frozenset[str]:
    """What is left without the particulars."""
    return frozenset(stems(NEGATION.sub(" ", FIGURE.sub(" ", text.casefold()))) - {"doe", "did"})


@dataclass(frozen=True)
class Wording:
    text: str
    subject: frozenset[str]


class Known:
    """One topic's claims, the one last heard coming last."""

    def __init__(self, topic: str, claims: Mapping[str, Claim]) -> None:
        latest = sorted(claims.values(), key=lambda it: it.last.when)[-COMPARED:]
        self._topic = topic
        self._claims = {it.first.claim: Wording(it.first.text, subject(it.first.text)) for it in latest}
        self._ids = {signature(it.text): it.claim for claim in latest for it in claim.sightings}

    def nearest(self, text: str) -> dict[str, str]:
        words = stems(text)
        shares = {id: len(it.subject & words) / (len(it.subject) or 1) for id, it in reversed(self._claims.items())}
        best = heapq.nlargest(NEAREST, shares, shares.__getitem__)
        return {id: self._claims[id].text for id in best if shares[id] >= 0.3}

    def place(self, text: str, same_as: str = "", contradicts: str = "") -> tuple[str, str]:
        """Take it in. Gives its claim's id, and that of a claim heard since which says otherwise, if there is one."""
        wording, twin = Wording(text, subject(text)), self._claims.get(same_as)
        fresh = same_as if twin and may_be_one(text, twin.text) else digest(self._topic, signature(text))
        own = self._ids.setdefault(signature(text), fresh)
        rival = ""
        for id, it in reversed(self._claims.items()):
            alike = id == same_as or it.subject == wording.subject
            if id in (own, contradicts) or (alike and not may_be_one(text, it.text)):
                rival = id * (id != own)
                break
        self._claims[own] = self._claims.pop(own, wording)
        return own, rival
