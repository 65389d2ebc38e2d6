"""Rival explanations of a topic, weighed as memory weighs a theory."""

from collections.abc import Mapping, Sequence
from math import exp, log

from me.errors import Problem
from me.memory.notes import CONTRADICTION, SUPPORT
from me.toolkits.claims.ledger import LONGEST_CLAIM, Ledger
from me.toolkits.claims.records import Claim, Hypotheses, Hypothesis
from me.toolkits.views import flat, required

FACTORS = {True: SUPPORT, False: CONTRADICTION}


def find(hypotheses: Hypotheses, id: str) -> Hypothesis:
    if id not in hypotheses.hypotheses:
        raise Problem(f"There is no hypothesis {flat(id)}. There are: {', '.join(hypotheses.hypotheses) or 'none'}.")
    return hypotheses.hypotheses[id]


def keep(
    ledger: Ledger,
    topic: str,
    hypothesis: str,
    predictions: Sequence[str],
    supported_by: Sequence[str],
    contradicted_by: Sequence[str],
) -> None:
    """Blocks. `hypothesis` is a new one's words, or the id of one to add to."""
    topic, text = ledger.topic(topic), required(ledger.mask(hypothesis), "a hypothesis", LONGEST_CLAIM)
    predictions = [required(ledger.mask(it), "a prediction", LONGEST_CLAIM) for it in predictions]
    cited = dict.fromkeys(supported_by, True) | dict.fromkeys(contradicted_by, False)
    if unknown := cited.keys() - (ledger.claims()[topic] if cited else {}).keys():
        raise Problem(f"{topic} has no claim {flat(', '.join(sorted(unknown)))}. Nothing was changed.")
    if both := set(supported_by) & set(contradicted_by):
        raise Problem(f"{', '.join(sorted(both))} cannot both support and contradict it. Nothing was changed.")

    def change(file: Hypotheses) -> None:
        if text[0] == "h" and text[1:].isdecimal():
            if (own := find(file, text)).topic.casefold() != topic.casefold():
                raise Problem(f"{text} is a hypothesis on {own.topic}, not on {topic}.")
        elif same := [id for id, it in ledger.rivals(topic).items() if it.text == text]:
            own = file.hypotheses[same[0]]
        else:
            file.made += 1
            while f"h{file.made}" in file.hypotheses:
                file.made += 1
            own = file.hypotheses[f"h{file.made}"] = Hypothesis(topic=topic, text=text)
        own.predictions |= {it: None for it in predictions if it not in own.predictions}
        own.claims |= cited

    ledger.hypotheses.update(change)


def drop(ledger: Ledger, id: str) -> None:
    ledger.hypotheses.update(lambda it: find(it, id) and it.hypotheses.pop(id))


def shares(rivals: Mapping[str, Hypothesis], claims: Mapping[str, Claim]) -> dict[str, float]:
    """Each starts at even odds with "none of these", which has the rest. A claim counts as far as it is trusted."""
    scores = {
        id: sum(log(FACTORS[outcome]) for outcome in it.predictions.values() if outcome is not None)
        + sum(log(FACTORS[supports]) * claims[claim].trust for claim, supports in it.claims.items() if claim in claims)
        for id, it in rivals.items()
    }
    top = max([0, *scores.values()])
    total = exp(-top) + sum(exp(score - top) for score in scores.values())
    return {id: exp(scores[id] - top) / total for id in sorted(scores, key=lambda id: -scores[id])}
