"""Finds phrases in what the operator says: whole words only, in any of their forms."""

import re
from functools import lru_cache

MOST_READ = 4_000
# A path or an identifier is one word, so that fix_bug.py says nothing of fixing.
WORD = re.compile(r"\w+(?:['./-]\w+)*|[.!?:;](?=\s)|\n")
EXCEPTION = re.compile(r"\b[A-Z][A-Za-z]{1,30}(?:Error|Exception)\b")
BREAKS = frozenset(".!?:;\n")
DENIALS = frozenset({"don't", "not", "never", "without", "no"})
LEAD_INS = frozenset({"pleas", "now", "then", "can", "could", "you", "also", "ok", "next", "let", "just", "and"})


def words_of(text: str) -> list[str]:
    import Stemmer

    plain = EXCEPTION.sub("traceback", text[:MOST_READ]).lower().replace("’", "'")
    return list(Stemmer.Stemmer("english", 0).stemWords(WORD.findall(plain)))


@lru_cache(maxsize=4_096)
def _phrase(text: str) -> list[str]:
    return words_of(text)


class Utterance:
    def __init__(self, text: str) -> None:
        self.text = text[:MOST_READ]
        self._words = words_of(text)
        self._places: dict[str, list[int]] = {}
        for n, word in enumerate(self._words):
            self._places.setdefault(word, []).append(n)

    def spans(self, phrase: str) -> list[range]:
        """Where the phrase is said, and not denied."""
        wanted = _phrase(phrase)
        return [
            range(n, n + len(wanted))
            for n in (self._places.get(wanted[0], ()) if wanted else ())
            if self._words[n : n + len(wanted)] == wanted and not (n and self._words[n - 1] in DENIALS)
        ]

    def opens_a_sentence(self, at: int) -> bool:
        while at and self._words[at - 1] in LEAD_INS:
            at -= 1
        return at == 0 or self._words[at - 1] in BREAKS
