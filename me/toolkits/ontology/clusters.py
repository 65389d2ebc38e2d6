"""From scored pairs and people's decisions to entities."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from me.toolkits.ontology.scoring import MERGE_AT, REVIEW_FROM


class Pair(NamedTuple):
    a: int
    b: int
    score: float
    why: str
    firm: bool
    clash: bool
    """These two are not joined by way of a third record, unless by a firm pair."""


class Ruling(NamedTuple):
    a: int
    b: int
    same: bool
    by: str


class Outcome(NamedTuple):
    """Two records that were merged, by a score or by someone, or that are left for review."""

    a: int
    b: int
    score: float | None
    why: str
    merged_by: str | None


class Groups:
    """Disjoint sets. Each goes by its lowest member."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def root(self, member: int) -> int:
        while (parent := self._parents.get(member, member)) != member:
            grandparent = self._parents[member] = self._parents.get(parent, parent)
            member = grandparent
        return member

    def join(self, a: int, b: int) -> None:
        low, high = sorted((self.root(a), self.root(b)))
        self._parents[high] = low


class Barriers:
    """Records that may not share a group."""

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self._shunned: dict[int, set[int]] = defaultdict(set)

    def add(self, a: int, b: int) -> None:
        self._shunned[self._groups.root(a)].add(b)
        self._shunned[self._groups.root(b)].add(a)

    def between(self, a: int, b: int) -> bool:
        few, other = sorted(map(self._groups.root, (a, b)), key=lambda it: len(self._shunned.get(it, ())))
        return any(self._groups.root(it) == other for it in self._shunned.get(few, ()))

    def pool(self, a: int, b: int) -> None:
        """Before the groups of these two are joined."""
        roots = self._groups.root(a), self._groups.root(b)
        few, many = sorted((self._shunned.pop(root, set()) for root in roots), key=len)
        many |= few
        self._shunned[min(roots)] = many


def cluster(pairs: Iterable[Pair], rulings: Sequence[Ruling]) -> tuple[Groups, list[Outcome]]:
    """`rulings` come oldest first. The operator's outrank the agent's, a later one an earlier, and any one a score."""
    groups, outcomes = Groups(), list[Outcome]()
    ruled, clashing = Barriers(groups), Barriers(groups)
    ranked = sorted(pairs, key=lambda it: (-it.score, it.a, it.b))

    def is_open(a: int, b: int) -> bool:
        return groups.root(a) != groups.root(b) and not ruled.between(a, b)

    def merge(outcome: Outcome) -> None:
        ruled.pool(outcome.a, outcome.b)
        clashing.pool(outcome.a, outcome.b)
        groups.join(outcome.a, outcome.b)
        outcomes.append(outcome)

    for pair in ranked:
        if pair.clash:
            clashing.add(pair.a, pair.b)
    weakest_first = sorted(rulings, key=lambda it: it.by == "operator")
    for a, b, same, by in reversed(weakest_first):
        if is_open(a, b) and same:
            merge(Outcome(a, b, None, f"the {by} said so", by))
        elif is_open(a, b):
            ruled.add(a, b)
    for a, b, score, why, firm, _ in ranked:
        if score >= MERGE_AT and is_open(a, b) and (firm or not clashing.between(a, b)):
            merge(Outcome(a, b, score, why, "score"))
    queued = set()
    for a, b, score, why, *_ in ranked:
        entities = frozenset((groups.root(a), groups.root(b)))
        if score >= REVIEW_FROM and entities not in queued and is_open(a, b):
            queued.add(entities)
            held = "; other records of theirs disagree" * (score >= MERGE_AT)
            outcomes.append(Outcome(a, b, score, why + held, None))
    return groups, outcomes
