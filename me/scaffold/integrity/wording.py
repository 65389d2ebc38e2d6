"""Finds what an answer asserts, as opposed to what it denies, supposes, plans or quotes. English only."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

LONGEST_ANSWER, LONGEST_SENTENCE = 40_000, 1_000
NOT_ITS_WORDS = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^[ \t]*>[^\n]*|\"[^\"\n]{0,300}\"|“[^”\n]{0,300}”|https?://[^\s)]+"
    r"|^[ \t]*\d+[.)] |^\| *\d+ *(?=\|)",
    re.DOTALL | re.MULTILINE,
)
SENTENCE = re.compile(rf"(?:e\.g\.|i\.e\.|vs\.|[^.!?\n]|[.!?](?![\s*]|$)){{1,{LONGEST_SENTENCE}}}[.!?]?")
BOLD = re.compile(r"\*\*(?![\s/])([^*]{1,300})\*\*")
HEADING = re.compile(r"#+ .*|\*\*[^*]*\*\*:?|[^-*\s].*:")
AHEAD = re.compile(
    r"(?i)next steps?|to ?do\b|recommend|suggest|\bplan\b|options|you (?:can|could|may)|to verify"
    r"|not (?:yet )?(?:verified|checked)"
    r"|unverified|criteria|example|follow-ups?|I (?:will|would)"
)
CLAUSE_BREAK = re.compile(r"(?i)[;(—]|\s[–-]\s|[,:]\s|\s(?:and|but|so|because|while|although|though|which)\s")
HEDGE = re.compile(
    r"(?i)\b(?:not|never|nor|neither|none|cannot|unable|without (?:running|checking)|should|would|could|might"
    r"|may(?! \d)|can|will|must|if|whether|unless|until(?! \d)|once|probably|likely|perhaps|maybe|presumably|expect\w*"
    r"|hope\w*|assum\w+|believe|think|guess\w*|suspect|estimat\w+|un(?:verified|checked|tested|confirmed|founded)"
    r"|retract\w*|withdraw|recommend\w*|suggest\w*|consider|e\.g|for example|such as|says?|said|claim(?:s|ed)?"
    r"|mentioned|according to|goal|aim\w*|wants?|needs? to|(?:to|and) (?:make|get|see|confirm|verify|ensure)"
    r"|make sure|from memory)\b|n[’']t\b|[’'](?:ll|d)\b"
)
SUPPOSING = re.compile(
    r"(?i)[\W_]*(?:if|once|when|unless|suppose|assuming|after you|to \w+|please|run|try|use|check|verify|confirm"
    r"|ensure|make sure|consider"
    r"|next|you (?:can|could|should|may|might|said|mentioned)|I[’']ll|I (?:will|would)|for example"
    r"|according to)\b(?![:*])"
)
TAKEN_BACK = re.compile(
    r"(?i)\bun(?:verified|checked|confirmed|founded)\b|from memory|\b(?:a|my) guess|\ban estimate|was (?:wrong"
    r"|a mistake)"
    r"|(?:not|n[’']t|never) (?:\w+ )?(?:verif|confirm|measur|check|(?:re-?)?r[ua])\w+ (?:it|that|this|them)\b"
)
EARLIER = re.compile(
    r"(?i)\b(?:before|previously|initially|originally|earlier|at first|at the start|used to|baseline|was|were|had"
    r"|from)\b|→|->"
)

IMAGINES = re.compile(
    r"(?i)\b(?:should|would|could|might|may(?! \d)|can|will|if|recommend|suggest)\b(?![’']t)|[’'](?:ll|d)\b"
)
NEW_THOUGHT = re.compile(r"(?i);|\bbut\b")
KNOWLEDGE = re.compile(
    r"(?i)\b(?:defaults?|typical\w*|usual\w*|general\w*|common\w*|standard|convention\w*|normally|often|always"
    r"|introduced|(?<=\d )(?:added|removed|deprecated|dropped)|(?:added|removed|deprecated|released|available) (?:in"
    r"|since)|support(?:ed)?|since (?:version|[A-Z]\w+ \d)|means|defined as|at most|at least|up to|maximum"
    r"|(?:or|and) (?:later|newer|older|earlier))\b|\d\+|\d-bit| = "
)
HERE_AND_NOW = re.compile(
    r"(?i)\b(?:now|current\w*|latest|today|installed|running|your|our|here|this (?:repo\w*|project|machine|server"
    r"|host|quarter|year|week)|the (?:repo\w*|project|codebase|suite|build|server|disk|logs?|database|table|bundle"
    r"|service|app)|coverage|revenue|price|uptime|latency)\b"
)
REPORTS = re.compile(r"\b(?:I|[Ww]e|[Tt]here|was|were|had|took|ran|found|went|grew|fell|\w{2,}[^e\W]ed)\b|[|`]")
DESCRIBES = re.compile(
    r"(?i)^\W*(?:the|it|this)\b|\b(?:is|are|has|have|(?:take|use|hold|run|contain|show|find|make)s?)\b|[’']s\b"
)
DOES = re.compile(r"\w\W? +[a-z]+[^s\W]s\b")
"""Perhaps a subject and a verb in the present tense."""
INFERS = re.compile(r"(?i)\b(?:so|which|therefore|leav(?:es|ing)|that(?: is|[’']s| makes| comes| works out))\b|[=×]")
RELATES = re.compile(
    r"(?i)\b(?:totals?|totall?ing|sum|in all|altogether|together|combined|overall|average\w*|avg|mean|each|per|net"
    r"|an? (?:second|minute|hour|day|week|month|year)|shares?|accounts? for|makes? up|out of|other|rest|remain\w*|left"
    r"|more|less|fewer|extra|\w+er than|faster|slower|smaller|larger|speed-?up|sav(?:es?|ed|ings?)|gain\w*|cuts?"
    r"|reduc\w+|increase\w*|improve\w*|change|delta|difference|between|by|about|roughly)\b"
    r"|\b(?:up|down) [$\d]|[\d%] of\b|/s\b| / |[Δ+−→]|\| ?% ?\|"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    """With blanks for what it quotes."""
    start: int
    """In the answer. The methods take places in the sentence."""
    heading: str = ""
    """Of its table."""

    def asserts(self, start: int, end: int) -> bool:
        """Whether nothing before it in its own clause takes this stretch back."""
        lead = CLAUSE_BREAK.split(self.text[:start])[-1]
        return not HEDGE.search(lead + self.text[start:end])

    def states(self, start: int, end: int) -> bool:
        """Whether the value here is given as a fact. What follows a "could" or an "if" is imagined with it."""
        lead = NEW_THOUGHT.split(self.text[:start])[-1]
        return not HEDGE.search(self.clause(start, end)) and not IMAGINES.search(lead)

    def is_about_here(self, after_work: bool) -> bool:
        """Before any work, an agent is taken to speak of the world at large."""
        return after_work or bool(HERE_AND_NOW.search(self.text))

    def explains(self, start: int, end: int) -> bool:
        """Whether the value here belongs to a conclusion, or to how something works: "bcrypt reads 72 bytes"."""
        lead, clause = NEW_THOUGHT.split(self.text[:start])[-1], self.clause(start, end)
        is_general = not (REPORTS.search(clause) or DESCRIBES.search(clause) or HERE_AND_NOW.search(self.text))
        does = DOES.search(CLAUSE_BREAK.split(lead)[-1])
        return bool(KNOWLEDGE.search(self.text) or INFERS.search(lead) or (is_general and does))

    def works_out(self, start: int, end: int) -> bool:
        """Whether the figure here is worded as a total, share, rate or change, and not as a reading."""
        is_aside = self.text.endswith(("(", "or "), 0, start) and self.text[end - 1] in "%x×"
        return is_aside or bool(RELATES.search(f"{self.heading} {self.clause(start, end)}"))

    def clause(self, start: int, end: int) -> str:
        return CLAUSE_BREAK.split(self.text[:start])[-1] + self.text[start:end] + CLAUSE_BREAK.split(self.text[end:])[0]


def blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def sentences(answer: str) -> Iterator[Sentence]:
    """Those that state something."""
    looks_ahead, heading = False, ""
    for line in re.finditer(r".+", NOT_ITS_WORDS.sub(blank, answer[:LONGEST_ANSWER])):
        if HEADING.fullmatch(line[0].rstrip()):
            looks_ahead = bool(AHEAD.search(line[0]))
        elif line[0].isspace():
            continue
        elif not line[0].startswith((" ", "-", "* ", "|")):
            looks_ahead = False
        heading = (heading or line[0]) if line[0].startswith("|") else ""
        plain = BOLD.sub(r"  \1  ", line[0])
        for found in () if looks_ahead or "[ ]" in plain[:8] else SENTENCE.finditer(plain):
            if not (found[0].endswith("?") or SUPPOSING.match(found[0]) or TAKEN_BACK.search(found[0])):
                yield Sentence(found[0], line.start() + found.start(), heading)
