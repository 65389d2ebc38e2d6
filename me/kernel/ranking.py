"""Orders tools by how well they answer a query: BM25 over their words, joined with their meaning."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from me.text import FILLER

K1, B = 1.2, 0.5
NAME_WEIGHT, PARAMETER_WEIGHT = 3.0, 0.4
WORDS_SHARE = 0.3
"""Of the joined score. A query is mostly a paraphrase, so meaning counts for more."""
CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
SMALL_WORDS = FILLER | {
    "a",
    "an",
    "as",
    "at",
    "be",
    "by",
    "do",
    "i",
    "in",
    "is",
    "it",
    "me",
    "my",
    "of",
    "on",
    "or",
    "to",
}


class Card(NamedTuple):
    name: str
    description: str
    parameters: str = ""

    @property
    def gist(self) -> str:
        """For the embedder. What a tool does comes first in its description, and the rest blurs it."""
        return f"{' '.join(_words(self.name.removeprefix('mcp__')))}: {self.description[:200]}"


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def by_words(query: str, cards: Sequence[Card]) -> list[float]:
    """Blocks."""
    import Stemmer

    stemmer = Stemmer.Stemmer("english")

    def terms(text: str) -> list[str]:
        words = _words(text) + [
            part for word in text.split() if CAMEL.search(word) for part in _words(CAMEL.sub(" ", word))
        ]
        return [stem for stem in stemmer.stemWords(words) if stem not in SMALL_WORDS]

    fields = [[Counter(terms(text)) for text in card] for card in cards]
    usual = [statistics.fmean(it.total() for it in column) or 1 for column in zip(*fields, strict=True)]
    scores = [0.0] * len(cards)
    for term in set(terms(query)):
        counts = {
            n: sum(
                weight * field[term] / (1 - B + B * field.total() / length)
                for weight, field, length in zip((NAME_WEIGHT, 1, PARAMETER_WEIGHT), card, usual, strict=True)
            )
            for n, card in enumerate(fields)
            if any(term in field for field in card)
        }
        rarity = math.log(1 + (len(cards) - len(counts) + 0.5) / (len(counts) + 0.5))
        for n, count in counts.items():
            scores[n] += rarity * count / (K1 + count)
    return scores


def joined(words: Sequence[float], meanings: Sequence[float]) -> list[float]:
    best_words, low, high = max(words) or 1, min(meanings), max(meanings)
    return [
        WORDS_SHARE * word / best_words + (1 - WORDS_SHARE) * (meaning - low) / (high - low or 1)
        for word, meaning in zip(words, meanings, strict=True)
    ]
