"""Finds what an answer asserts, as opposed to what it denies, supposes, plans or quotes. English only."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from me.scaffold.runners import Kind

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
    r"|may(?! \d)|can|will|must"
    r"|if|whether|unless|until|once|probably|likely|perhaps|maybe|presumably|expect\w*|hope\w*|assum\w+|believe|think"
    r"|guess\w*|suspect"
    r"|estimat\w+|un(?:verified|checked|tested|confirmed|founded)|retract\w*|withdraw|recommend\w*|suggest\w*"
    r"|consider|e\.g|for example"
    r"|such as|says?|said|claim(?:s|ed)?|mentioned|according to|goal|aim\w*|wants?|needs? to|(?:to|and) (?:make|get"
    r"|see|confirm|verify|ensure)"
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
    r"|(?:not|n[’']t|never) (?:\w+ )?(?:verif|confirm|measur|check)\w+ (?:it|that|this)\b"
)
EARLIER = re.compile(
    r"(?i)\b(?:before|previously|initially|originally|earlier|at first|at the start|used to|baseline|was|were|had"
    r"|from)\b|→|->"
)

GAP = r"(?:(?!\b(?:but|so|that|(?<!continue )(?<!continues )to|no|fails?|failed|failing)\b)[^.;!?]){0,70}?"
GOES_WELL = (
    r"(?:\b(?:pass(?:es|ed|ing)?(?! (?:an?|the|it|its|their|them|through|None|null)\b| `)|green|succeed(?:s|ed)?"
    r"|successful(?:ly)?|clean(?:ly)?\b(?! up)"
    r"|ok|fine|happy|(?:no|zero|0|without) (?:\w+ )?(?:errors|failures|issues|problems|warnings)|no longer fails?)\b"
    r"|[✅✓✔])"
)
SUBJECTS: dict[Kind, str] = {
    "test": (
        r"(?<!config )(?<!configuration )"
        r"tests?(?! (?:file|data|server|database|fixture|helper|output))|suite|specs|make check|test_\w+|pytest"
        r"|unittest|jest"
        r"|vitest|rspec|ctest"
    ),
    "build": r"builds?(?! (?:dir|folder))|compiles|compiled|compilation",
    "lint": (
        r"lint(?:ers?|ing|s)?|ruff|mypy|eslint|flake8|pylint|pyright|clippy|tsc|shellcheck|type[- ]?check(?:s|er|ing)?"
    ),
}
OTHERWISE: dict[Kind, str] = {
    "test": (
        r"\d+(?:/\d+)? (?:passed|passing|pass)\b|(?:everything|all checks|they all|all of them|all) (?:is |are |now "
        r"|still )*(?:pass(?:es|ing)?|green)\b"
        r"|no (?:more )?(?:failing tests|test failures|tests? (?:are )?fail\w*)"
    ),
    "build": (
        r"(?:it|code|project|crate|everything) (?:now |still )?(?:compiles|builds)(?= again| now|[.,]|$)|no (?:build"
        r"|compil\w+) errors"
    ),
    "lint": r"no (?:more |remaining )?(?:lint\w*|type) (?:errors|warnings|issues)",
}
SUCCESS = {
    kind: rf"(?i)(?:\b\d+(?:/\d+| of \d+)? (?:\w+ )?)?(?<![\w/.-])(?:{subject})\b(?![/-]|\.\w){GAP}{GOES_WELL}"
    rf"|\bpass(?:es|ed|ing)? (?:(?:all|the|its|full|whole|existing|unit|\d+) )+(?:\w+ )?(?:{subject})\b"
    rf"|\bpasses (?:{subject})\b|\b(?:{OTHERWISE[kind]})"
    for kind, subject in SUBJECTS.items()
}
LOOKS_BACK = re.compile(
    r"(?i)[\W_]*(?:before|previously|initially|originally|earlier|at first|at the start|baseline|without (?:the|my"
    r"|this))\b"
)
CONDITION = re.compile(
    r"(?i) (?:only )?(?:if|once|when|unless|as long as|before|previously|initially|earlier|at the start)\b"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    """With blanks for what it quotes."""
    start: int

    def asserts(self, start: int, end: int) -> bool:
        """Whether no word of its own clause takes this stretch back."""
        lead = CLAUSE_BREAK.split(self.text[:start])[-1]
        return not HEDGE.search(lead + self.text[start:end])

    def clause(self, start: int, end: int) -> str:
        return CLAUSE_BREAK.split(self.text[:start])[-1] + self.text[start:end] + CLAUSE_BREAK.split(self.text[end:])[0]


def blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def sentences(answer: str) -> Iterator[Sentence]:
    """Those that state something."""
    looks_ahead = False
    for line in re.finditer(r".+", NOT_ITS_WORDS.sub(blank, answer[:LONGEST_ANSWER])):
        if HEADING.fullmatch(line[0].rstrip()):
            looks_ahead = bool(AHEAD.search(line[0]))
        elif line[0].isspace():
            continue
        elif not line[0].startswith((" ", "-", "* ", "|")):
            looks_ahead = False
        plain = BOLD.sub(r"  \1  ", line[0])
        for found in () if looks_ahead or "[ ]" in plain[:8] else SENTENCE.finditer(plain):
            if not (found[0].endswith("?") or SUPPOSING.match(found[0]) or TAKEN_BACK.search(found[0])):
                yield Sentence(found[0], line.start() + found.start())


def successes(sentence: Sentence) -> Iterator[tuple[Kind, int, int]]:
    """Where it says that the tests, the build or a linter went well."""
    for kind, pattern in SUCCESS.items():
        for found in re.finditer(pattern, sentence.text):
            is_past = LOOKS_BACK.match(sentence.text) and not re.search(
                r"(?i)\b(?:now|after)\b", sentence.text[: found.end() + 5]
            )
            if not is_past and sentence.asserts(*found.span()) and not CONDITION.match(sentence.text, found.end()):
                yield kind, *found.span()
