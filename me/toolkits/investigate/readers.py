"""Tells a command that shows what is there from one that could print whatever its author likes."""

import re
from collections.abc import Iterator

from me.boundary.shell import syntax
from me.boundary.shell.parser import parse

# Each comes with the arguments that would make it print words of the caller's.
READERS = {
    **dict.fromkeys("cat zcat head tail tac wc sort uniq comm ls tree du df file cd true".split(), "(?!)"),  # noqa: SIM905
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep", "diff"), r"--(label|group-sep|[a-z-]*format)|-[LD]"),
    "rg": r"-[a-zA-Z]*r|--(replace|pre|[a-z-]*separator)",
    "cut": r"--output-d",
    "find": r"-(f?printf|exec|ok)",
    "stat": r"-[a-zA-Z]*c|--(format|printf)",
    "jq": r"""(?s)-[a-zA-Z]*n|--(arg|null)|.*(["{+]|implode)""",
    "sed": r"(?!(-n|[\d,$;p]+|[\w./-]*[./][a-zA-Z]+)$)|[saciy]\W|\d+[saciy]",
    "git": r"(?s)-c$|--(format|pretty|line-prefix|(src|dst)-prefix|date=format)|config$|rev-parse$",
    "journalctl": "(?!)",
}


def programs_of(command: str) -> set[str] | None:
    """None unless all of them only read."""
    try:
        return set(_programs(parse(command)))
    except syntax.Invalid:
        return None


def _programs(node: syntax.Node) -> Iterator[str]:
    match node:
        case syntax.Simple([], [first, *rest], redirects):
            program, arguments = _spelt(first), [_spelt(word) for word in rest]
            feeds_text = any(it.operator.startswith("<<") or not _spelt(it.target) for it in redirects)
            if feeds_text or program not in READERS or any(re.match(READERS[program], it) for it in arguments):
                raise syntax.Invalid
            yield program
        case syntax.Sequence(nodes) | syntax.Pipeline(nodes):
            for it in nodes:
                yield from _programs(it)
        case syntax.Chain(links):
            for _, it in links:
                yield from _programs(it)
        case _:
            raise syntax.Invalid


def _spelt(word: syntax.Word) -> str:
    literals = [it.text for it in word if isinstance(it, syntax.Literal)]
    if len(literals) < len(word):
        raise syntax.Invalid
    return "".join(literals)
