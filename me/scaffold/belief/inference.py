"""From the operator's words and the belief so far to the next belief."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from me.scaffold.handbook.definitions import Domain
from me.scaffold.phrases import Utterance

STRONG, WEAK = 3, 1
ENOUGH = 2
DECISIVE = 2 * STRONG
STICKS_AFTER = 3


@dataclass(frozen=True)
class Belief:
    primary: str = ""
    secondary: str = ""
    confidence: float = 0.0
    turns: int = 0
    """How many of the operator's messages it has lasted."""
    signals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Evidence:
    scores: Counter[str]
    signals: dict[str, list[str]]


def weigh(said: Utterance, domains: Mapping[str, Domain]) -> Evidence:
    """A word counts for the longest phrase that has it, and double where it opens a sentence, as an order does."""
    found = [
        (span, weight, name, phrase)
        for name, domain in domains.items()
        for weight, phrases in ((STRONG, domain.strong), (WEAK, domain.weak))
        for phrase in phrases
        for span in said.spans(phrase)[:1]
    ]
    evidence = Evidence(Counter(), {})
    for span, weight, name, phrase in sorted(found, key=lambda it: it[0].start):
        if not any(len(other) > len(span) and span.start in other for other, *_ in found):
            evidence.scores[name] += weight * (2 if said.opens_a_sentence(span.start) else 1)
            evidence.signals.setdefault(name, []).append(phrase)
    return evidence


def revise(belief: Belief, evidence: Evidence, domains: Mapping[str, Domain]) -> Belief:
    held = replace(belief, turns=belief.turns + 1) if belief.primary in domains else Belief()
    (top, score), (second, runner_up) = [*evidence.scores.most_common(2), ("", 0), ("", 0)][:2]
    if score < ENOUGH or (held.primary and top != held.primary and domains[top].passive):
        return held
    sticks = belief.turns >= STICKS_AFTER and held.primary and not domains[held.primary].passive
    if sticks and top != held.primary and score < DECISIVE:
        return replace(held, secondary=held.secondary or top)
    secondary = second if runner_up >= ENOUGH and not domains[second].passive else ""
    if top == held.primary:
        secondary = secondary or held.secondary
    same = top == held.primary or (top, secondary) == (held.secondary, held.primary)
    confidence = round(score / (score + runner_up + ENOUGH), 2)
    return Belief(top, secondary, confidence, held.turns if same else 1, tuple(evidence.signals[top]))


def is_errand(evidence: Evidence, domains: Mapping[str, Domain]) -> bool:
    return any(domains[name].passive and score >= STRONG for name, score in evidence.scores.items())
