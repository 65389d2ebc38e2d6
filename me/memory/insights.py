"""Picks out of the operator's words what may matter beyond this request."""

import re

from me.memory.wording import sentences

SIGNALS = {
    "preference": (
        r"i(?:'d| would)? (?:prefer|rather)",
        r"i (?:like|hate|dislike|don't like) (?:it when|to|when)",
        r"from now on|in future|(?:i|we) (?:always|never) use",
        r"^(?:please )?(?:always|never(?! mind))",
    ),
    "decision": (r"(?:we|i)(?:'ve| have)? (?:decided|settled on|chose|agreed)", r"(?:we're|let's) go(?:ing)? with"),
    "intent": (r"(?:i|we)(?:'m|'re| am| are)? (?:plan|planning|intend|aim) to", r"(?:my|our|the) (?:goal|plan) is"),
    "observation": (r"i(?:'ve| have)? (?:noticed|reali[sz]ed|found out)", r"turns out|^(?:note|remember) that"),
    "framing": (r"think of \w+ as|the way i see it", r"the (?:real (?:problem|issue|question)|point) is"),
}
QUOTED = re.compile(r"^```.*?(?:^```|\Z)|^(?:>|\t| {4})[^\n]*", re.DOTALL | re.MULTILINE)
LONGEST_MESSAGE, LONGEST_SENTENCE, MOST = 4_000, 300, 3


def insights(words: str) -> list[tuple[str, str]]:
    """Signals with their sentences. Questions are left out, and so is what was pasted or quoted."""
    found = []
    for sentence in sentences(QUOTED.sub("", words)) if len(words) <= LONGEST_MESSAGE else ():
        plain = sentence.lower().replace("’", "'")
        signal = next(
            (name for name, forms in SIGNALS.items() if re.search(rf"\b(?:{'|'.join(forms)})\b", plain)), None
        )
        if signal and len(sentence) <= LONGEST_SENTENCE and not sentence.endswith("?"):
            found.append((signal, sentence))
    return found[:MOST]
