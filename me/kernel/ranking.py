"""Orders tools by how well they answer a query: BM25 over their words, joined with their meaning."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from me.text import FILLER

K1, B = 1.2, 0.5
NAME_WEIGHT, PARAMETER_WEIGHT = 3.0, 0.4
WORDS_WORTH = 0.04
"""Of a point of BM25, beside a cosine. A query is mostly a paraphrase, so meaning leads."""
CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
SMALL_WORDS = FILLER | set(re.findall(r"\w+", "a an as at be by do i in is it me my of on or to"))


class Card(NamedTuple):
    name: str
    description: str
    parameters: str = ""

    @property
    def facets(self) -> tuple[str, ...]:
        """One text for each field, for the embedder. What matters comes first in each, and the rest blurs it."""
        name = " ".join(dict.fromkeys(_words(self.name.removeprefix("mcp__"))))
        return name, f"{name}: {self.description[:400]}", f"{name}: {self.parameters[:400]}"


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


@cache
def _synonyms() -> dict[str, list[str]]:
    synonyms: dict[str, list[str]] = defaultdict(list)
    for line in Path(__file__).with_name("synonyms.txt").read_text().splitlines():
        spoken, written = line.split(": ")
        for word in spoken.split(", "):
            synonyms[word] += written.split()
    return dict(synonyms)


def wordings(query: str) -> list[str]:
    """The query, and again with the words that tools use for those that people do: "issue" beside "ticket"."""
    known = _synonyms()
    fuller = [it for word in _words(query) for it in (word, *known.get(word, known.get(word.removesuffix("s"), ())))]
    return [query, " ".join(fuller)]


def by_words(queries: Sequence[str], cards: Sequence[Card]) -> list[float]:
    """Blocks."""
    import Stemmer

    stemmer = Stemmer.Stemmer("english")

    def terms(text: str) -> list[str]:
        words = _words(text) + [
            part for word in text.split() if CAMEL.search(word) for part in _words(CAMEL.sub(" ", word))
        ]
        return [stem for stem in stemmer.stemWords(words) if stem not in SMALL_WORDS]

    fields = [[Counter(terms(text)) for text in card] for card in cards]
    usual = [sum(it.total() for it in column) / len(cards) or 1 for column in zip(*fields, strict=True)]
    scores = [0.0] * len(cards)
    for term, times in Counter(term for query in queries for term in set(terms(query))).items():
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
            scores[n] += times / len(queries) * rarity * count / (K1 + count)
    return scores


def joined(words: Sequence[float], meanings: Sequence[Sequence[float]]) -> list[float]:
    """`meanings` has, for each wording of the query, a cosine for each facet of each card. The nearest counts."""
    means, size = [sum(it) / len(it) for it in zip(*meanings, strict=True)], len(Card._fields)
    return [WORDS_WORTH * word + max(means[n * size : (n + 1) * size]) for n, word in enumerate(words)]
