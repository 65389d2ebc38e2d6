"""How likely two records are to be one thing.

Each part of a record adds to or takes from the log-odds. Some patterns then limit the score whatever the sum: a family
shares a name, an address and a phone, and its members are still different people.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, JaroWinkler

from me.toolkits.ontology.profiles import GENERATIONS, Profile

MERGE_AT, REVIEW_FROM = 0.85, 0.60
DOUBTFUL, APART = 0.80, 0.50
SAME, TYPO, SHORT, LIKE, MISSING, DIFFERENT = "same", "misspelt", "shortened", "similar", "missing", "different"
MISTYPED = "mistyped"
"""Of a national or passport number: one slip apart, and not in the last digits, as relatives' numbers often are."""
NICKNAMES = {
    frozenset((group.split("/")[0], short))
    for group in """robert/bob/bobby william/bill/billy/liam richard/dick/rick james/jim/jimmy john/jack michael/mike
    elizabeth/liz/beth/betty margaret/peggy/maggie katherine/kate/katie/kathy catherine/cathy/kate thomas/tom david/dave
    joseph/joe anthony/tony andrew/andy edward/ted charles/chuck/charlie stephen/steve nicholas/nick susan/sue
    rebecca/becky jennifer/jenny henry/hank aleksandr/sasha""".split()  # noqa: SIM905
    for short in group.split("/")[1:]
}
STOCK_HOSTS = {"ubuntu", "debian", "fedora", "kali", "raspberrypi", "android", "iphone", "ipad", "macbook-pro"}
NAME_PART = {SAME: 3.5, TYPO: 3.1, SHORT: 2.4, LIKE: 2.0, MISSING: 0.0, DIFFERENT: -2.0}
PRIOR = {"person": -6.0, "company": -4.0, "host": -4.0}
WEIGHTS: dict[str, dict[str, dict[str, float]]] = {
    "person": {
        "identifier": {SAME: 8.0, MISTYPED: 6.5, TYPO: 5.0, DIFFERENT: -3.0},
        "email": {SAME: 7.0, DIFFERENT: -0.3},
        "phone": {SAME: 3.0},
        "shared mailbox": {SAME: 3.0},
        "key": {SAME: 3.0},
        "date": {SAME: 5.0, TYPO: 1.0, DIFFERENT: -3.0},
        "address": {SAME: 4.5, LIKE: 2.5, DIFFERENT: -0.3},
        "place": {SAME: 0.4, DIFFERENT: -0.2},
        "context": {SAME: 0.2},
    },
    "company": {
        "name": {SAME: 6.0, TYPO: 4.8, SHORT: 4.5, LIKE: 2.5, DIFFERENT: -2.0},
        "identifier": {SAME: 7.0, DIFFERENT: -1.5},
        "email": {SAME: 3.0, DIFFERENT: -0.1},
        "website": {SAME: 3.0, DIFFERENT: -0.7},
        "phone": {SAME: 2.0, DIFFERENT: -0.2},
        "key": {SAME: 2.0},
        "date": {SAME: 1.0, DIFFERENT: -1.0},
        "address": {SAME: 2.0, LIKE: 0.5, DIFFERENT: -0.7},
        "place": {SAME: 0.3, DIFFERENT: -0.5},
        "context": {SAME: 0.1},
    },
    "host": {
        "name": {SAME: 6.0, DIFFERENT: -1.0},
        "identifier": {SAME: 7.0, DIFFERENT: -1.2},
        "mac": {SAME: 7.0, DIFFERENT: -1.0},
        "ip": {SAME: 4.7, DIFFERENT: -0.1},
        "key": {SAME: 1.0},
        "context": {SAME: 0.2},
    },
}
Findings = dict[str, str]


class Judgement(NamedTuple):
    odds: float
    """The logarithm of the odds, before any limit."""
    findings: Findings
    limit: float = 1.0
    doubt: str = ""

    @property
    def score(self) -> float:
        return min(1 / (1 + math.exp(-self.odds)), self.limit)

    @property
    def firm(self) -> bool:
        """It rests on something that a relative or a namesake would not share."""
        found = self.findings
        named = found.get("given name") in (SAME, TYPO)
        return found.get("identifier") in (SAME, MISTYPED) or (named and found.get("date") == SAME)

    @property
    def why(self) -> str:
        found = ", ".join(f"{level} {part}" for part, level in self.findings.items() if level != MISSING)
        return f"{found}; {self.doubt}" if self.doubt else found


def judge(a: Profile, b: Profile) -> Judgement:
    found = _marks(a, b)
    if a.date and b.date:
        swapped = a.date == b.date[:2] + b.date[4:] + b.date[2:4]
        slip = swapped or (OSA.distance(a.date, b.date) == 1 and (a.date[0] == b.date[0] or a.date[1] != b.date[1]))
        found["date"] = SAME if a.date == b.date else TYPO if slip else DIFFERENT
    if a.street and b.street:
        found["address"] = _address(a, b)
    if a.place and b.place:
        found["place"] = SAME if fuzz.token_set_ratio(a.place, b.place) >= 75 else DIFFERENT
    if a.context and a.context == b.context:
        found["context"] = SAME
    return JUDGES[a.kind](a, b, found)


def _sum(kind: str, found: Findings) -> float:
    weights = WEIGHTS[kind]
    return PRIOR[kind] + sum(weights[part].get(level, 0) for part, level in found.items() if part in weights)


def _marks(a: Profile, b: Profile) -> Findings:
    found: Findings = {}
    for scheme, value in a.marks:
        part = scheme.partition(":")[0]
        for other_scheme, other in b.marks:
            if scheme != other_scheme:
                if value == other and part == scheme[:10] == other_scheme[:10] == "identifier" and len(value) > 5:
                    found[part] = SAME
            elif value == other:
                found[part] = SAME
            elif part != "key" and found.get(part, DIFFERENT) == DIFFERENT:
                slip = a.kind == "person" and part == "identifier" and len(value) > 5
                far = scheme.endswith((":national", ":passport")) and value[:-3] != other[:-3]
                found[part] = DIFFERENT if not slip or OSA.distance(value, other) > 1 else MISTYPED if far else TYPO
    return found


def _address(a: Profile, b: Profile) -> str:
    likeness = max(fuzz.token_set_ratio(a.street, b.street), fuzz.ratio(a.street, b.street))
    if likeness < 80:
        return DIFFERENT
    ours, theirs = set(a.numbers), set(b.numbers)
    return SAME if ours <= theirs or theirs <= ours else LIKE


def _name_part(a: str, b: str) -> str:
    if not a or not b:
        return MISSING
    ours, theirs = a.replace(" ", ""), b.replace(" ", "")
    if ours == theirs:
        return SHORT if len(ours) == 1 and ours.isascii() else SAME
    short, long = (ours, theirs) if len(ours) <= len(theirs) else (theirs, ours)
    if not long.isascii():
        return DIFFERENT
    distance = OSA.distance(short, long, score_cutoff=2)
    # Mario and Maria, Jason and Mason, or John and Joan differ by one letter too.
    inside = short[0] == long[0] and short[-1] == long[-1]
    long_and_ends_alike = len(short) > 5 and short[-2] == long[-2]  # unlike Francis and Frances
    if distance == 1 and inside and (long_and_ends_alike or len(short) < len(long) or sorted(short) == sorted(long)):
        return TYPO
    if " " in a or " " in b:
        fewer, more = sorted((a.split(), b.split()), key=len)
        if len(fewer) < len(more) and len(fewer[0]) > 1 and fewer[0] in (more[0], more[-1]):
            return TYPO if len(more) - len(fewer) == 1 and len(more[-1]) == 1 else SHORT
    if (long.startswith(short) and (len(short) == 1 or distance > 2)) or frozenset((short, long)) in NICKNAMES:
        return SHORT
    return LIKE if distance == 1 or JaroWinkler.similarity(short, long) >= 0.86 else DIFFERENT


def _person(a: Profile, b: Profile, found: Findings) -> Judgement:
    given = family = MISSING
    if a.name and b.name:
        given, family = _name_part(a.name[0], b.name[0]), _name_part(a.name[1], b.name[1])
        if given != SAME and family != SAME:
            crossed = _name_part(a.name[0], b.name[1]), _name_part(a.name[1], b.name[0])
            if sum(map(NAME_PART.__getitem__, crossed)) > NAME_PART[given] + NAME_PART[family]:
                given, family = sorted(crossed, key=NAME_PART.__getitem__, reverse=True)
            if sorted(" ".join(a.name).split()) == sorted(" ".join(b.name).split()):
                given = family = SAME
    odds = _sum("person", found) + NAME_PART[given] + NAME_PART[family]
    if given == family == SAME:
        odds += (a.mention or b.mention) - min(math.log(max(a.namesakes / 6, 1)), 2)
    found = {"given name": given, "family name": family, **found}
    identifier, date, email = found.get("identifier"), found.get("date"), found.get("email")
    # Relatives' numbers are often issued in a row, so a near miss needs the name to bear it out.
    borne_out = given in (SAME, TYPO) and date != DIFFERENT and not _of_two_generations(a, b)
    identified = identifier == SAME or (identifier == TYPO and (borne_out or (date == SAME and given == MISSING)))
    identified |= identifier == MISTYPED and (given in (SAME, TYPO) or date == SAME) and not _of_two_generations(a, b)
    if given == DIFFERENT and not (identified and date in (SAME, TYPO)):
        personal = identified or date == SAME or email == SAME
        return Judgement(odds, found, DOUBTFUL if personal else APART, "they may only share a household")
    if identified:
        return Judgement(odds, found)
    if date == DIFFERENT or _of_two_generations(a, b):
        return Judgement(odds, found, DOUBTFUL, "they may be namesakes or relatives")
    if date != SAME and identifier in (DIFFERENT, TYPO, MISTYPED) and email != SAME:
        return Judgement(odds, found, DOUBTFUL, "they may be namesakes or relatives")
    # In a large list, strangers share a family name and a birthday.
    lives_there = found.get("address") in (SAME, LIKE) or found.get("phone") == SAME
    dated = date == SAME and identifier != DIFFERENT and lives_there
    vouched = given != LIKE and (email == SAME or dated)
    if given not in (SAME, TYPO) and not vouched:
        return Judgement(odds, found, DOUBTFUL, "nothing personal confirms the given name")
    # Colleagues and flatmates share an address, a phone and now and then a given name.
    if family == DIFFERENT and email != SAME and not (date == SAME and lives_there):
        return Judgement(odds, found, DOUBTFUL, "the family names differ")
    next_door = found.get("address") == LIKE or found.get("place") == DIFFERENT
    if next_door and SAME not in (date, email, found.get("phone"), found.get("key"), found.get("shared mailbox")):
        return Judgement(odds, found, DOUBTFUL, "they may be namesakes")
    return Judgement(odds, found)


def _of_two_generations(a: Profile, b: Profile) -> bool:
    ours, theirs = set(a.qualifiers), set(b.qualifiers)
    return ours & GENERATIONS != theirs & GENERATIONS or {"mr", "mrs"} <= ours ^ theirs


def _company_name(a: tuple[str, ...], b: tuple[str, ...]) -> str:
    ours, theirs = "".join(a), "".join(b)
    if not ours or not theirs or ours == theirs:
        return SAME if ours and theirs else MISSING
    if list(filter(str.isdigit, ours)) != list(filter(str.isdigit, theirs)):
        return DIFFERENT
    # "ABC Trading" and "ABD Trading" are one letter apart, but it is a third of the word that matters.
    odd = [word for word in set(a) ^ set(b) if len(a) == len(b)]
    if OSA.distance(ours, theirs) <= 1 + (len(ours) > 14) and min(map(len, [ours, *odd])) > 4 and ours.isascii():
        return TYPO
    initials = ["".join(word[0] for word in name) for name in (a, b) if len(name) > 2]
    if a[: len(b)] == b[: len(a)] or sorted(a) == sorted(b) or ours in initials or theirs in initials:
        return SHORT
    return LIKE if fuzz.ratio(ours, theirs) >= 80 else DIFFERENT


def _company(a: Profile, b: Profile, found: Findings) -> Judgement:
    found = {"name": _company_name(a.name, b.name), **found}
    odds, identifier = _sum("company", found), found.get("identifier")
    if identifier == DIFFERENT:
        return Judgement(odds, found, DOUBTFUL, "they are registered apart")
    # The companies of a group may share a tax number.
    if (
        (identifier != SAME or found["name"] not in (SAME, TYPO))
        and a.qualifiers
        and b.qualifiers
        and set(a.qualifiers).isdisjoint(b.qualifiers)
    ):
        return Judgement(odds, found, DOUBTFUL, "their legal forms differ")
    if identifier != SAME and found["name"] in (SHORT, LIKE, DIFFERENT):
        return Judgement(odds, found, DOUBTFUL, "they may be sister companies")
    return Judgement(odds, found)


def _host(a: Profile, b: Profile, found: Findings) -> Judgement:
    if a.name and b.name:
        ours, theirs = (".".join([*it.name, *it.qualifiers, ""]) for it in (a, b))
        found = {"name": SAME if ours.startswith(theirs) or theirs.startswith(ours) else DIFFERENT, **found}
    odds = _sum("host", found)
    if found.get("identifier") == DIFFERENT:
        return Judgement(odds, found, DOUBTFUL, "their serial numbers differ")
    if SAME not in (found.get("mac"), found.get("identifier")):
        if found.get("name") != SAME:
            return Judgement(odds, found, DOUBTFUL, "an address may have been reused")
        if a.name[0] in STOCK_HOSTS and not (a.qualifiers and b.qualifiers) and found.get("ip") != SAME:
            return Judgement(odds, found, DOUBTFUL, "many machines come with that name")
    return Judgement(odds, found)


JUDGES: dict[str, Callable[[Profile, Profile, Findings], Judgement]] = {
    "person": _person,
    "company": _company,
    "host": _host,
}
