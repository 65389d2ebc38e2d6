"""From a command, its statuses and its output to a diagnosis. The same input always gives the same one."""

import re
from dataclasses import replace

from me.kernel.actions import Ran
from me.limbs.plain import plain
from me.limbs.statuses import failing_status, pipelines
from me.scaffold.diagnosis.rules import HARMLESS, Diagnosis, first_sign, of_class, rules

HEAD, TAIL, LONGEST_LINE = 8_000, 24_000, 500
ENTERS_FULL_SCREEN, LEAVES_FULL_SCREEN = "\x1b[?1049h", "\x1b[?1049l"
INTERRUPTED = (130, -2)
# Compilers and tracebacks quote the source, whose words say nothing of what went wrong.
QUOTED_SOURCE = re.compile(r"\s*(?:>?\s*\d+ +\||(?:raise|except|throw|print|assert|def)[ (])")
FRAME = re.compile(r'\s+File ".*", line \d+')
EXCEPTION = re.compile(r"[\w.]+(?:Error|Exception)\b")
COMPLAINT = re.compile(r"error|fatal|fail|panic|cannot|abort|fault|conflict")
QUESTION = re.compile(
    r"[\[(]\s*(?:y(?:es)?\s*[/|,]\s*no?|no?\s*[/|]\s*y)|\(y(?:es)?\)$|^\? |^[◆›❯]|\bpress (?:any key|enter|return|y\b"
    r"|\[)"
    r"|^(?:>>>|\.\.\.|\(\w{3,5}\)|in \[\d+\]:|[\w:()\[\] .-]{0,40}[=*-]?>|\w+[=*-]#)$|(?:\?|\?\s*[\[(].{0,60}|:"
    r"|: \(.*\)|#\?)$"
    r"|\bpass(?:word|phrase)\b.*:|^(?:enter|select|choose|type) ",
    re.IGNORECASE,
)
OPEN_LINE = re.compile(r"(?:d?quote|heredoc|cmdsubst)?>")
PAGER = re.compile(r"^:$|\(END\)|--More--|^lines \d+-\d+|press h for help|^~$|-- INSERT --|\^X Exit|\d+L, \d+[BC]")
SERVING = re.compile(
    r"listening|serving|running (?:on|at)|ready (?:in|on|to)|started|watching|waiting for (?:file )?changes"
    r"|Local: +http"
    r"|ctrl[+-]c to|\d%|\d/\d|compiling|building|downloading|installing|collecting",
    re.IGNORECASE,
)
FOLLOWS = re.compile(r"(?:tail|journalctl|docker|kubectl)\b.* (?:-\w*[fF]\b|--follow)|watch ")
BARE_REPL = re.compile(r"(?:node|deno|R|lua)\s*")


def diagnose(ran: Ran, output: str) -> Diagnosis:
    lines = lines_of(output)
    if ran.status is None:
        return _unfinished(ran, lines, full_screen=output.rfind(ENTERS_FULL_SCREEN) > output.rfind(LEAVES_FULL_SCREEN))
    status = failing_status(ran.command, ran.status, ran.pipe_statuses, "\n".join(lines))
    if not status:
        return HARMLESS
    if status in (*INTERRUPTED, 124) and lines and QUESTION.search(lines[-1].removesuffix("^C").strip()):
        return of_class("interactive_prompt", "it was ended while it waited for an answer", evidence=lines[-1])
    if status in INTERRUPTED:
        return replace(HARMLESS, cause="it was interrupted")
    return explain(lines, status, ran.command)


def explain(lines: list[str], status: int | None = None, command: str = "") -> Diagnosis:
    """For what is known to have failed."""
    # The exception that ends a traceback outranks those that were handled on the way.
    frames = [line for line in lines[-12:] if line.startswith('File "')]
    last = first_sign([*frames[-1:], lines[-1]], rules()) if lines and EXCEPTION.match(lines[-1]) else None
    if found := last or first_sign(lines, rules()):
        return replace(found[0].diagnosis, evidence=found[1])
    complaint = next((line for line in reversed(lines) if COMPLAINT.search(line.lower())), lines[-1] if lines else "")
    programs = {stage.partition(" ")[0] for _, stages in pipelines(command)[-1:] for stage in stages}
    for rule in rules():
        if status in rule.statuses and (not rule.programs or programs.intersection(rule.programs)):
            return replace(rule.diagnosis, evidence=f"exit status {status}")
    return of_class("unknown", "no rule knows this failure", evidence=complaint or f"exit status {status}", sure=False)


def lines_of(output: str) -> list[str]:
    """Those that may tell the cause: the start and the end of the output, as a person would read them."""
    if len(output) > HEAD + TAIL:
        output = f"{output[:HEAD]}\n{output[-TAIL:]}"
    lines = plain(output.encode(errors="replace")).split("\n")
    return [
        line.strip() if len(line) <= LONGEST_LINE else f"{line[: LONGEST_LINE // 2]} … {line[-LONGEST_LINE // 2 :]}"
        for before, line in zip(["", *lines], lines, strict=False)
        if line.strip() and not QUOTED_SOURCE.match(line[:20]) and not (line[0] == " " and FRAME.match(before[:300]))
    ]


def _unfinished(ran: Ran, lines: list[str], *, full_screen: bool) -> Diagnosis:
    last = lines[-1] if lines else ""
    if shown := next((line for line in lines[-3:] if PAGER.search(line)), "a full screen" * full_screen):
        do = "Leave a pager with q, and an editor by its own keys. Then use --no-pager, | cat or -m."
        return of_class("interactive_prompt", "a pager or an editor has the terminal", evidence=shown, do=do)
    if OPEN_LINE.fullmatch(last) and not BARE_REPL.fullmatch(ran.command):
        do = "Cancel with ctrl+c, and send the command again with every quote and heredoc closed."
        return of_class("terminal_session_hung", "the shell waits for the rest of the command", evidence=last, do=do)
    asks = [line for line in lines[-8:] if line.startswith(("? ", "◆", "❯"))] or [last] * bool(QUESTION.search(last))
    if ran.waits or asks:
        return of_class("interactive_prompt", "it waits for an answer", evidence=asks[0] if asks else last)
    follows = any(FOLLOWS.match(stages[0]) for _, stages in pipelines(ran.command))
    if follows or any(SERVING.search(line) for line in lines[-8:]):
        return replace(HARMLESS, cause="it is still at work")
    return of_class("terminal_session_hung", "it has not ended, and shows no progress", evidence=last or "no output")
