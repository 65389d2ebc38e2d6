"""Finds the pairs worth scoring, in time that grows with the number of records and not with its square."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz

from me.toolkits.ontology.clusters import Groups, Pair
from me.toolkits.ontology.profiles import Mark, Profile
from me.toolkits.ontology.scoring import DIFFERENT, DOUBTFUL, MERGE_AT, REVIEW_FROM, SAME, Judgement, judge

WHOLE_BLOCK, WINDOW = 12, 3
"""In a larger block, a record meets only its next neighbours in sorted order."""
MOST_OWNERS = 2
"""A value that more unrelated names share, such as a switchboard's number, identifies nobody."""
Judged = dict[tuple[int, int], Judgement]


def match(profiles: Sequence[Profile]) -> list[Pair]:
    """The pairs that may be one thing, and those that must not be joined by way of a third record."""
    _discount_what_is_shared(profiles)
    likely: Judged = {}
    clashing: list[tuple[int, int]] = []
    for a, b in _candidates(profiles):
        judgement = judge(profiles[a], profiles[b])
        if judgement.score >= REVIEW_FROM:
            likely[a, b] = judgement
        if judgement.doubt and _clashes(judgement):
            clashing.append((a, b))
    strong: dict[int, dict[int, float]] = defaultdict(dict)
    for (a, b), judgement in likely.items():
        if judgement.score >= MERGE_AT:
            strong[a][b] = strong[b][a] = judgement.odds
    clashes = {(a, b) for a, b in clashing if a in strong and b in strong}
    for a, b in [*_torn(clashes, strong), *_vague(profiles, strong)]:
        if not likely[pair := (min(a, b), max(a, b))].firm:
            likely[pair] = likely[pair]._replace(limit=DOUBTFUL, doubt="another record fits as well")
    pairs = [Pair(*pair, it.score, it.why, it.firm, pair in clashes) for pair, it in likely.items()]
    return pairs + [Pair(*pair, 0, "", False, True) for pair in clashes - likely.keys()]


def _clashes(judgement: Judgement) -> bool:
    found = judgement.findings
    telling = (found.get(part) for part in ("given name", "name", "date", "identifier"))
    return found.get("identifier") != SAME and (DIFFERENT in telling or "legal forms" in judgement.doubt)


def _torn(clashes: set[tuple[int, int]], strong: dict[int, dict[int, float]]) -> Iterator[tuple[int, int]]:
    """A bare `web01` fits `web01.prod` no better than `web01.test`."""
    for a, b in clashes:
        for between in strong[a].keys() & strong[b].keys():
            if abs(strong[between][a] - strong[between][b]) < 0.5:
                yield from ((between, a), (between, b))


def _vague(profiles: Sequence[Profile], strong: dict[int, dict[int, float]]) -> Iterator[tuple[int, int]]:
    """A record that is only a name must not join two entities that nothing else joins."""
    groups, bare = Groups(), {n for n in strong if profiles[n].is_bare}
    for a in strong.keys() - bare:
        for b in set(strong[a]) - bare:
            groups.join(a, b)
    for a in bare:
        if len(set(map(groups.root, others := set(strong[a]) - bare))) > 1:
            yield from ((a, b) for b in others)


def _discount_what_is_shared(profiles: Sequence[Profile]) -> None:
    owners: dict[tuple[str, Mark], list[str]] = defaultdict(list)
    namesakes = Counter(it.name for it in profiles)
    for it in profiles:
        it.namesakes = namesakes[it.name]
        name = " ".join(it.name)
        for mark in it.marks if name else ():
            known = owners[it.kind, mark]
            if len(known) <= MOST_OWNERS and not any(_related(it, name, other) for other in known):
                known.append(name)
    for it in profiles:
        it.marks = tuple(mark for mark in it.marks if len(owners.get((it.kind, mark), ())) <= MOST_OWNERS)


def _related(it: Profile, name: str, other: str) -> bool:
    return name == other or (it.kind != "host" and fuzz.token_set_ratio(name, other) >= 60)


def _candidates(profiles: Sequence[Profile]) -> Iterator[tuple[int, int]]:
    blocks: dict[str, list[int]] = defaultdict(list)
    for n, it in enumerate(profiles):
        for key in set(_keys(it)):
            blocks[it.kind[0] + key].append(n)
    seen: set[int] = set()
    while blocks:
        _, block = blocks.popitem()
        reach = WHOLE_BLOCK
        if len(block) > WHOLE_BLOCK:
            reach = WINDOW
            block.sort(key=lambda n: (profiles[n].name, profiles[n].date, profiles[n].street, profiles[n].marks))
        for at, one in enumerate(block[:-1], 1):
            for other in block[at : at + reach]:
                a, b = (one, other) if one < other else (other, one)
                if (pair := a * len(profiles) + b) not in seen:
                    seen.add(pair)
                    yield a, b


def _keys(it: Profile) -> Iterator[str]:
    """Two records are compared if they have a key in common. No one slip changes all of a record's keys."""
    for scheme, value in it.marks:
        yield f"{scheme if scheme.startswith('key') else ''}={value}"
    whole = "".join(it.name)
    if it.kind == "person":
        yield from ["n" + "".join(sorted(" ".join(it.name).split()))] * bool(whole)
        for part in filter(None, it.name):
            yield from [f"d{it.date}{part[0]}"] * bool(it.date)
            yield from [f"s{it.street[:5]} {part[:3]}"] * bool(it.street)
            yield from [f"p{it.place[-5:]} {part[:4]}"] * bool(it.place)
    elif whole:
        yield f"n{whole}"
        if it.kind == "company":
            yield from (f"<{whole[:4]}", f">{whole[0]}{whole[-6:]}", f"w{it.name[0]}")
    if it.street and it.numbers:
        yield f"a{it.numbers[0]} {it.street[:6]}"
