"""What is read off a text without a model: its gist, its passages, and whether it repeats another."""

import re
import textwrap

from me.text import one_line

GIST_LENGTH = 140
PASSAGE_LENGTH = 800
"""In characters. The embedder reads 256 tokens."""
NOT_PROSE = re.compile(r"#|```|~~~|[-=*_|: ]{3,}$|(?:import|from \S+ import|package|using) [\w.*, ]+;?$|\W*$")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])")
FILLERS = frozenset({"a", "an", "the", "please"})
DEFINING = re.compile(
    r"(?i)\b(?:operator|user|i|we|she|he|they)(?: \w+)? (?:prefers?|values?|likes?|dislikes?|hates?|insists?)\b"
    r"|\b(?:call me|my name is|from now on)\b"
)
COLLABORATION = re.compile(
    r"(?i)\b(?:together|we (?:agreed|decided|chose|built|found|fixed)|(?:operator|user) and i)\b"
)


def sentences(text: str) -> list[str]:
    return [sentence for line in text.splitlines() for sentence in SENTENCE_END.split(line.strip()) if sentence]


def gist(text: str) -> str:
    """The first sentence that says something: no heading, import, rule or greeting."""
    prose = " ".join(line.lstrip("-*> ") for line in text[:4000].splitlines() if not NOT_PROSE.match(line.strip()))
    found = sentences(prose or text[:4000].lstrip("# \n"))
    first = next((sentence for sentence in found if len(sentence.split()) >= 5), " ".join(found))
    short = textwrap.shorten(first, GIST_LENGTH, placeholder="…") if len(first) > GIST_LENGTH else first
    return one_line(first if short == "…" else short, GIST_LENGTH)


def passages(text: str) -> list[str]:
    """Pieces that the embedder can read whole, cut at a paragraph, a sentence or a word, whichever comes late."""
    pieces, start = [], 0
    while len(text) - start > PASSAGE_LENGTH:
        end = start + PASSAGE_LENGTH
        cuts = (text.rfind(mark, start + PASSAGE_LENGTH // 2, end) for mark in ("\n\n", ". ", "\n", " "))
        end = next((cut + 1 for cut in cuts if cut > 0), end)
        pieces.append(text[start:end].strip())
        start = end
    return [piece for piece in (*pieces, text[start:].strip()) if piece]


def signature(text: str) -> str:
    """Equal for texts that say the same. Signs, numbers and the case of options all count."""
    words = (word if word.startswith("-") else word.rstrip(".,;:!").casefold() for word in text.split())
    return " ".join(word for word in words if word not in FILLERS)


def salience(text: str) -> str:
    if DEFINING.search(text):
        return "relationship_defining"
    return "collaboration_history" if COLLABORATION.search(text) else "task_transient"
