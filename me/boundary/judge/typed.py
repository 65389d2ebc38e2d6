"""Judges lines that are typed into a running program."""

import codeop
import os
import re
import warnings

from me.boundary.judge import wrappers
from me.boundary.judge.arguments import Arguments
from me.boundary.judge.call import Call
from me.boundary.judge.interpreters import READERS, as_console, python_module
from me.boundary.judge.knowledge import Program
from me.boundary.judge.languages import database, scripts
from me.boundary.judge.report import Report
from me.boundary.judge.verdict import Tier
from me.boundary.judge.walk import Shell
from me.boundary.shell.parser import parse
from me.boundary.shell.syntax import Incomplete, Invalid

_ANSWER = re.compile(r"\s*(y|n|yes|no|q|\d+|[\x03\x04\x1a\x1b])?\s*", re.I)
_LINE_EDITING = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]")
# Prose is often not valid shell, and that is no reason to hold it.
_SAYS_NOTHING = ("shell.unparseable", "code.hidden")


def judge_typed(shell: Shell, text: str, receiver: list[str]) -> None:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    name = os.path.basename(receiver[0]).lstrip("-") if receiver else ""
    program, words = shell.knowledge.find(name), receiver[1:]
    if program is None:
        _to_unknown(shell, text)
    elif wrapping := wrappers.find(program, words):
        with shell.deeper():
            _through(shell, text, wrapping)
    elif program.language == "python" and (inner := python_module(words) or _script_of(program, words)):
        with shell.deeper():
            judge_typed(shell, text, inner)
    else:
        _to_program(as_console(Call(shell, program, words, Arguments(words, program.valued), None)), text)


def _script_of(program: Program, words: list[str]) -> list[str]:
    args = Arguments(words, program.valued, stop_at=0)
    return args.rest if program.source and not args.has("-i") else []


def _through(shell: Shell, text: str, wrapping: wrappers.Wrapping) -> None:
    inner = wrapping.args.rest
    inner = (inner[0].split() if len(inner) == 1 else inner) or ["sh"]
    if _ANSWER.fullmatch(text):
        return
    if shell.disk.remote:  # The caller has already said where this is.
        judge_typed(shell, text, inner)
    else:
        with wrappers.inside(shell, wrapping) as there:
            judge_typed(there, text, inner)
    if wrapping.kind != "wraps":  # What runs in the foreground over there cannot be seen.
        _to_unknown(shell, text, may_be_shell=False)


def _to_program(call: Call, text: str) -> None:
    shell, report, language = call.shell, call.shell.report, call.program.language
    if not language:
        _to_unknown(shell, text)
    elif language in ("vim", "text"):
        READERS[language](call, re.sub("[\x1b\x03]", "\n", text))
        report.add(Tier.LOG, "typed.text", f"It types into {call.name}.")
    elif _ANSWER.fullmatch(text):
        return
    elif _LINE_EDITING.search(text.rstrip("\x03\x04\n")):
        report.hold_once("typed.edited", "It has control keys in it, so the line that would run is not the one shown.")
    elif language == "shell":
        _to_shell(shell, text)
    else:
        report.incomplete = _waits_for_more(language, text)
        READERS[language](call, text)
        if language in ("python", "script", "debugger", "mongo"):
            report.unseen(call.name)
        if language == "mongo":
            scripts.judge(call, text)
        if language in ("python", "script") and call.args.operands:  # A script that may hand its input to anything.
            _to_unknown(shell, text)


def _to_shell(shell: Shell, text: str) -> None:
    if re.search(r"(?m)(^|[;&|])[ \t]*(![!\w?-]|\^\w|fc\b)", text):
        shell.report.hold_once("typed.history", "It runs an earlier line again, and which one cannot be seen.")
    try:
        shell.run(parse(text))
    except Incomplete as error:
        shell.report.incomplete = True
        if error.finished:
            shell.run(error.finished)
    except Invalid as error:
        shell.report.hold_once("shell.unparseable", f"It cannot be parsed as shell: {error}.")


def _to_unknown(shell: Shell, text: str, may_be_shell: bool = True) -> None:
    """Read the text in each likely language, and keep only what is plainly destructive."""
    trial = shell.fork()
    trial.report = trial.disk.report = Report(shell.report.command, steps=shell.report.steps)
    call = Call(trial, Program("typed", host=("--host",)), [], Arguments([]), None)
    try:
        for line in dict.fromkeys([text, *text.splitlines()]) if may_be_shell else ():
            trial.fork().run_text(line)
        for line in text.splitlines():
            if re.match(
                r"(?i)\s*(drop\s+(table|database|schema)|truncate\s+table|delete\s+from|update\s+\S+\s+set)\s", line
            ):
                database.judge_statements(call, line, "", is_file=False)
            elif re.fullmatch(r"(?i)\s*flush(all|db)\s*", line):
                database.judge_redis(call, line)
            elif re.match(r"[\w.]+\(.*\);?$", line):
                scripts.judge(call, line)
    finally:
        trial.disk.report = shell.report
    held = [found for found in trial.report.findings if found.tier is Tier.BLOCK and found.rule not in _SAYS_NOTHING]
    shell.report.findings += held
    if held:
        shell.report.writes += trial.report.writes
        shell.report.deletes += trial.report.deletes
        shell.report.secret_reads += trial.report.secret_reads
    if may_be_shell:
        shell.report.add(Tier.LOG, "typed.text", "It types into a program that is not known.")


def _waits_for_more(language: str, text: str) -> bool:
    if language == "python":
        try:
            with warnings.catch_warnings(action="ignore"):
                # A block goes on until a blank line, which only the last statement can still lack.
                last = re.split(r"\n(?=[^\s)\]}])(?!el[is]|except|finally)", text)[-1].removesuffix("\n")
                return codeop.compile_command(text, symbol="exec") is None or _opens_block(last)
        except (SyntaxError, ValueError, OverflowError, MemoryError):
            return False
    if language == "sql":
        rest = re.sub(r"(?m)^[ \t]*[.\\].*|\\[gG].*", ";", database.bare_sql(text))
        is_quoted = "'" in rest or '"' in rest
        return is_quoted or rest.rpartition(";")[2].strip().lower() not in ("", "exit", "quit", "help")
    if language in ("script", "mongo"):
        bare = database.bare_sql(text, r"""'[^'\n]*+'|"[^"\n]*+"|`[^`]*+`""")
        return "`" in bare or sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}"))
    return False


def _opens_block(statement: str) -> bool:
    return bool(re.match(r"(def|class|if|for|while|with|try|async|@)\b", statement)) and not statement.endswith("\n")
