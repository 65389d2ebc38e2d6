"""Reads values, tendencies and tensions out of what was decided and done."""

import re
from typing import TYPE_CHECKING, Any

from me.store.body_schemas import Character, Tally
from me.text import one_line

if TYPE_CHECKING:
    from me.kernel.ledger import Outcome

EVIDENCE_KEPT = 5
ENOUGH_CASES = 3
# A record that names no values is read for these.
VALUE_WORDS = {
    "safety": r"safe|backup|back up|revers|risk|careful|lose|lost",
    "speed": r"quick|fast|speed|efficien|save time",
    "thoroughness": r"verif|thorough|confirm|check|tested",
    "simplicity": r"simpl|clean|unused|no longer|tidy|stale",
    "deference": r"operator|asked|request",
}
OPPOSED = (("safety", "speed"), ("thoroughness", "speed"), ("safety", "simplicity"))
SITUATIONS = {
    "starting": "a request begins",
    "test": "a test fails",
    "failure": "a command fails with an error",
    "refusal": "an action is refused, blocked, denied or held",
    "change": "I have changed or edited a file",
    "prompt": "a program waits for input",
}
TESTS = re.compile(
    r"\b(?:pytest|unittest|jest|vitest|rspec|ctest|tox|(?:cargo|go|npm|yarn|pnpm|make|mvn)\s+(?:run\s+)?test)"
)
LOOKS = re.compile(r"\s*(?:cat|ls|rg|grep|find|head|tail|sed -n|wc|tree|git (?:log|diff|show|status|blame))\b")


def count(tally: Tally, so: bool, case: str) -> None:
    tally.of += 1
    tally.count += so
    tally.evidence = [*tally.evidence, f"{case}{'' if so else ' (not so)'}"][-EVIDENCE_KEPT:]


def share(tally: Tally) -> float:
    return tally.count / max(tally.of, 1)


def values_of(decision: dict[str, Any]) -> list[str]:
    named = [str(value).strip().lower()[:40] for value in decision.get("values_invoked") or ()]
    why = str(decision.get("rationale", "")).lower()
    return list(dict.fromkeys(named)) or [value for value, words in VALUE_WORDS.items() if re.search(words, why)]


def situation_after(outcome: "Outcome", *, waits: bool) -> str | None:
    if outcome.failed:
        return "refusal" if outcome.refused else "test" if TESTS.search(outcome.call.gist) else "failure"
    return "prompt" if waits else "change" if outcome.changed_files else None


def response(outcome: "Outcome", before: "Outcome | None") -> str:
    call = outcome.call
    if before and call.gist == before.call.gist:
        return "send the same again"
    if call.name in ("read_file", "read_output") or LOOKS.match(str(call.arguments.get("command", ""))):
        return "read before acting"
    if call.name == "run_command":
        return "run the tests" if TESTS.search(call.gist) else "run another command"
    by_tool = {"edit_file": "change a file", "write_file": "change a file", "send_input": "type an answer"}
    return by_tool.get(call.name, f"use {call.name}")


def habit(character: Character, situation: str) -> list[tuple[str, Tally]]:
    """What followed that situation, the most usual first."""
    responses = character.habits.get(situation, {})
    total = sum(tally.count for tally in responses.values())
    ranked = sorted(responses.items(), key=lambda it: -it[1].count)
    return [(name, tally.model_copy(update={"of": total})) for name, tally in ranked]


def conclude(character: Character) -> None:
    character.tendencies = [
        f"When {SITUATIONS[situation]}, I {name} ({tally.count} of {tally.of}: {tally.evidence[-1]})"
        for situation in SITUATIONS
        for name, tally in habit(character, situation)[:1]
        if tally.count >= ENOUGH_CASES and share(tally) >= 0.6 and tally.evidence
    ]
    values = character.values
    character.tensions = [
        f"{one} ({values[one].evidence[-1]}) against {other} ({values[other].evidence[-1]})"
        for one, other in OPPOSED
        if all(name in values and values[name].count >= 2 and values[name].evidence for name in (one, other))
    ]


def headlines(character: Character) -> list[str]:
    values = sorted(character.values.items(), key=lambda it: -it[1].count)[:3]
    known = {name: it for name, it in character.revealed_preferences.items() if it.of >= ENOUGH_CASES}
    return [f"{name.replace('_', ' ')} {share(tally):.2f}" for name, tally in [*values, *known.items()]]


def report(character: Character) -> list[str]:
    """Each trait with the evidence behind it."""
    lines = []
    for title, tallies in (("Values", character.values), ("Revealed preferences", character.revealed_preferences)):
        lines += [title] * bool(tallies)
        for name, tally in sorted(tallies.items(), key=lambda it: -share(it[1])):
            lines.append(f"  {name.replace('_', ' ')} {share(tally):.2f} ({tally.count} of {tally.of})")
            lines += [f"    {case}" for case in tally.evidence[-3:]]
    for title, found in (("Tendencies", character.tendencies), ("Tensions", character.tensions)):
        lines += [title, *(f"  {line}" for line in found)] * bool(found)
    return lines


def spell_decision(decision: dict[str, Any]) -> str:
    choice, why = one_line(str(decision.get("choice")), 80), one_line(str(decision.get("rationale")), 200)
    return f"step {decision.get('step', '?')}: {choice}: {why}"


def spell_move(move: dict[str, Any]) -> str:
    intent = f" ({move['intent']})" if move.get("intent") else ""
    return f"{move.get('method')}: {move.get('from')} → {move.get('to')}{intent}"
