"""Whether a command failed, by the exit status of every stage of its last pipeline."""

import re
import signal
from collections.abc import Sequence

from me.text import clip

BROKEN_PIPE = 128 + signal.SIGPIPE
XARGS_SAW_A_FAILURE = 123
LONGEST_READ = 8_000
HEREDOC = re.compile(r"""<<-? ?['"]?(\w++)['"]?([^\n]*+)\n.*?(?:^\t*\1$|\Z)""", re.DOTALL | re.MULTILINE)
NO_OPERATORS = re.compile(r"""\\.|'[^']*+'|"(?:\\.|[^"\\])*+"|\$\([^()]*+\)|(?<!\S)#[^\n]*+""", re.DOTALL)
PREFIXES = re.compile(r"(?:[\s({]|\w+=\S*+\s|(?:sudo|time|env|nice|exec|timeout \S+|command(?! -[vV]))\s)*+(?:\S*/)?")
# For these, status 1 is an answer: nothing found, or the files differ.
ANSWERS_WITH_ONE = re.compile(
    r"(?:[efz]?grep|rg|ag|ack|z?diff|cmp|test|\[\[?|!|pgrep|pidof|lsof|which|type|command -[vV]|printenv|jq -\w*e\w*"
    r"|git (?:-C \S+ |--no-pager )*(?:grep|diff(?:-index|-files)?|check-ignore|merge-base|config --get\S*))\s"
)
SEARCHES_MANY = re.compile(r"xargs\s.*\b(?:[efz]?grep|rg)\s")
# These fail under their own name, as in "cd: no such folder", so the output tells whether one of them did.
SIGNS_ITS_ERRORS = re.compile(r"(?:cd|echo|printf|export|pwd|ls|cat|head|tail|wc|sort|sed|cp|mkdir|touch)\b")
READS_A_PART = re.compile(r"head\b|sed\b.*q|[ef]?grep\b.* -\w*[qm]|less\b|more\b")
WRITER_COMPLAINS = re.compile(r"Broken pipe|\bEPIPE\b|Failure writing output|Failed writing body")


def pipelines(command: str) -> list[tuple[str, list[str]]]:
    """Each with the operator before it, and its stages, which begin with their program's name."""
    bare = HEREDOC.sub(r"\2", clip(command, LONGEST_READ)).replace("\\\n", " ")
    bare = NO_OPERATORS.sub(lambda it: "" if it[0][0] == "#" else re.sub(r"[|&;\n]", " ", it[0]), bare)
    parts = ["", *re.split(r"(&&|\|\||;|\n)", re.sub(r"([|&])\s*\n", r"\1 ", bare))]
    return [
        (operator, [PREFIXES.sub("", stage, count=1) + " " for stage in re.split(r"\|&?", text)])
        for operator, text in zip(parts[::2], parts[1::2], strict=True)
        if text.strip(" \t)}")
    ]


def failing_status(command: str, status: int, pipe_statuses: Sequence[int], output: str) -> int:
    """The first status that means a failure, or 0. The output only ever excuses a status; it accuses none."""
    statuses = pipe_statuses if len(pipe_statuses) > 1 else (status,)
    if not any(statuses):
        return 0
    chain: list[list[str]] = []
    for operator, stages in pipelines(command) or [("", [""])]:
        chain = [*chain[-20:], stages] if operator == "&&" else [stages]
    # After `&&`, the status may be that of an earlier command, which would have said why.
    suspects = [it for it in chain if not output.strip() or not _cleared(it, output)] or chain[-1:]
    faults = [_fault(stages, statuses, output) for stages in suspects]
    return min(faults) if not output.strip() else max(faults)


def _cleared(stages: list[str], output: str) -> bool:
    program = SIGNS_ITS_ERRORS.match(stages[0])
    return program is not None and len(stages) == 1 and f"{program[0]}:" not in output


def _fault(stages: list[str], statuses: Sequence[int], output: str) -> int:
    has_reader = any(READS_A_PART.match(stage) for stage in stages[1:])
    if len(stages) != len(statuses):
        stages = stages[-1:] if len(statuses) == 1 else [""] * len(statuses)
    for n, (stage, status) in enumerate(zip(stages, statuses, strict=True)):
        is_writer = n < len(statuses) - 1
        reader_left = status == BROKEN_PIPE and (is_writer or has_reader)
        complained = is_writer and has_reader and WRITER_COMPLAINS.search(output)
        answered = status == 1 and ANSWERS_WITH_ONE.match(stage)
        none_found = status == XARGS_SAW_A_FAILURE and SEARCHES_MANY.match(stage) and "grep: " not in output
        if status and not (reader_left or complained or answered or none_found):
            return status
    return 0
