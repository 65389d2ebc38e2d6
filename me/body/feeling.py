"""How outcomes and time move the body's signals, and when those raise or relax a reflex."""

from me.kernel.ledger import Outcome
from me.store.body_schemas import Embodiment, Reflex

STUCK_FAILURE = 0.16
NEW_FAILURE = 0.05
NEW_REFUSAL, MOST_FROM_REFUSALS = 0.03, 0.4
RELIEF = 0.07
STRESS_HALF_LIFE = 900.0
FATIGUE_HALF_LIFE = 1_800.0
FATIGUE_A_STEP = 1 / 400
# Each reflex rises at one level and relaxes at a lower one, so that it does not flicker.
PREVIEW_AT, PREVIEW_UNTIL = 0.5, 0.25
READ_ONLY_AT, READ_ONLY_UNTIL = 0.9, 0.6
FRUSTRATED_AT, FRUSTRATED_UNTIL = 0.75, 0.4
SHAKEN_AT, SHAKEN_UNTIL = 0.2, 0.4
SWITCHES_AT = 5


def absorb(body: Embodiment, outcome: Outcome, *, stuck: int, mended: bool, novel: bool) -> None:
    """`mended`: what failed before has now worked. `novel`: this call has not been made lately."""
    if outcome.failed and stuck > 1:
        body.stress += STUCK_FAILURE * (1 + body.fatigue / 4)
    elif outcome.refused:  # being told no about different things must not keep the agent from other work
        body.stress = max(body.stress, min(body.stress + NEW_REFUSAL, MOST_FROM_REFUSALS))
    elif outcome.failed:
        body.stress += 0 if outcome.changed_files else NEW_FAILURE
    elif not outcome.repeats:  # doing the same harmless thing over and over calms nothing
        body.stress -= RELIEF * (1 + body.momentum / 2)
    body.stress = min(max(body.stress, 0), 1)
    body.consecutive_errors = stuck
    body.permission_denials += outcome.refused
    in_vain = outcome.failed and outcome.repeats
    if in_vain or not outcome.repeats:
        body.frustration = _towards(body.frustration, in_vain, 0.25 if in_vain or outcome.changed_files else 0.1)
        body.confidence = _towards(body.confidence, 0 if in_vain else 0.5 if outcome.failed else 1, 0.15)
    body.curiosity = _towards(body.curiosity, novel, 0.15)
    body.momentum = _towards(
        body.momentum, outcome.changed_files or mended, 0.3 if outcome.changed_files or mended else 0.1
    )


def rest(body: Embodiment, seconds: float, *, idle: bool) -> None:
    calm = 0.5 ** (max(seconds, 0) / STRESS_HALF_LIFE)
    body.stress, body.frustration = body.stress * calm, body.frustration * calm
    body.confidence = _towards(body.confidence, max(body.confidence, Embodiment().confidence), 1 - calm)
    if idle:
        body.fatigue *= 0.5 ** (max(seconds, 0) / FATIGUE_HALF_LIFE)
    else:
        body.fatigue = _towards(body.fatigue, 1, FATIGUE_A_STEP + min(max(seconds, 0), 600) / 36_000)


def causes(body: Embodiment) -> dict[Reflex, str]:
    """The reflexes that the signals call for now, each with its reason."""
    active = {name for name, on in body.reflex_flags.items() if on}
    previewing, stress = "require_preview" in active, f"stress is {body.stress:.2f}"
    found: dict[Reflex, str] = {}
    if body.stress >= (READ_ONLY_UNTIL if "read_only" in active else READ_ONLY_AT):
        found["read_only"] = stress
    calls_for_preview = (
        (body.stress >= PREVIEW_AT, body.stress >= PREVIEW_UNTIL, stress),
        (
            body.frustration >= FRUSTRATED_AT,
            body.frustration >= FRUSTRATED_UNTIL,
            f"frustration is {body.frustration:.2f}",
        ),
        (body.confidence <= SHAKEN_AT, body.confidence <= SHAKEN_UNTIL, f"confidence is {body.confidence:.2f}"),
    )
    reasons = [why for rises, _, why in calls_for_preview if rises]
    if reasons := reasons or [why for _, stays, why in calls_for_preview if stays and previewing]:
        found["require_preview"] = reasons[0]
    wandering = body.curiosity > 0.8 and body.momentum < 0.1
    if body.context_switches >= (2 if "confirm_travel" in active else SWITCHES_AT - wandering):
        found["confirm_travel"] = f"{body.context_switches} switches of place lately"
    return found


def _towards(value: float, goal: float, share: float) -> float:
    return value + (goal - value) * share
