"""Follows a shell script without running it, keeping track of its folder, variables and output."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from me.boundary.judge import builtins, calls, variables
from me.boundary.judge.disk import Disk
from me.boundary.judge.expand import SEPARATOR, fields, joined
from me.boundary.judge.knowledge import Knowledge
from me.boundary.judge.redirects import redirected
from me.boundary.judge.report import Report, TooComplex
from me.boundary.judge.text import DOWNLOADED, SOME_NAME, UNKNOWN, shown
from me.boundary.judge.verdict import Place
from me.boundary.shell import syntax
from me.boundary.shell.parser import parse

MAX_DEPTH = 24
MAX_FOLDERS = 8
Stdin = str | None
"""What a command would read. None is the terminal."""


class Shell:
    def __init__(self, knowledge: Knowledge, place: Place, report: Report) -> None:
        self.knowledge = knowledge
        self.report = report
        self.disk = Disk(place, report)
        self.cwd: str = str(place.cwd)
        self.other_cwds: frozenset[str] = frozenset()
        """Where the shell is instead, if a `cd` failed or a branch was not taken."""
        self.failed_cwds: frozenset[str] = frozenset()
        """The same, but ruled out for as long as commands are joined by `&&`."""
        self.variables = {"HOME": str(place.home), **place.env}
        self.variables.pop("PWD", None)
        self.positional: list[str] | None = None
        self.functions: dict[str, syntax.Node] = {}
        self.maybe_defined: frozenset[str] = frozenset()
        self.shadowed: dict[str, str | None] = {}
        """What the running function's local variables hide."""
        self.aliases = dict(place.aliases)
        self.pushed: tuple[str, ...] = ()
        self.stops_on_error = False
        self.in_script = False
        self.depth = 0

    def fork(self) -> Shell:
        self.report.spend(len(self.variables) // 1000)
        child = copy.copy(self)
        child.variables, child.functions, child.aliases = dict(self.variables), dict(self.functions), dict(self.aliases)
        return child

    def at(self, place: Place) -> Shell:
        """A fresh shell on another machine."""
        child = Shell(self.knowledge, place, self.report)
        child.depth = self.depth
        return child

    def variable(self, name: str) -> str | None:
        if name == "PWD" and name not in self.variables:
            return UNKNOWN if self.other_cwds else self.cwd
        if self.positional is not None and name in ("@", "*"):
            return SEPARATOR.join(self.positional)
        if self.positional is not None and name.isdigit() and name != "0":
            return self.positional[int(name) - 1] if len(name) < 5 and int(name) <= len(self.positional) else ""
        return self.variables.get(name)

    def content(self, word: str) -> str:
        known = self.disk.content(word, self.cwd)
        return UNKNOWN if known is None else known

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self.depth >= MAX_DEPTH:
            raise TooComplex(f"its commands run one another more than {MAX_DEPTH} deep")
        self.report.spend()
        self.depth += 1
        command = self.report.command
        try:
            yield
        finally:
            self.depth -= 1
            self.report.command = command

    def run_text(self, text: str, stdin: Stdin = None) -> str:
        """Judge text that a command hands to a shell."""
        if self.report.hidden_code(text):
            return UNKNOWN
        self.report.spend(len(text) // 100)
        try:
            script = parse(text)
        except syntax.Invalid as error:
            self.report.hold_once("shell.unparseable", f"The shell text that it runs cannot be parsed: {error}.")
            return UNKNOWN
        with self.deeper():
            return self.run(script, stdin)

    def run_script(self, text: str, argv: Sequence[str], stdin: Stdin = None) -> str:
        """Judge text that a new shell runs, with `argv` as $0, $1 and so on."""
        child = self.fork()
        child.positional, child.in_script = list(argv[1:]), True
        child.variables |= dict.fromkeys(("0", "BASH_SOURCE"), argv[0] if argv else "sh")
        return child.run_text(text, stdin)

    def call(self, argv: Sequence[str], stdin: Stdin = None) -> str:
        """Judge a program that another one starts."""
        with self.deeper():
            return calls.judge_call(self.fork(), list(argv), stdin) if argv else ""

    def substitute(self, part: syntax.Substitution) -> str:
        with self.deeper():
            output = self.fork().run(part.body, UNKNOWN if part.opener == ">(" else None)
        if part.opener == "$(":
            return output.rstrip("\n")
        path = f"/dev/fd/{63 + len(self.disk.contents)}"
        self.disk.contents[path] = output
        return path

    def run(self, node: syntax.Node, stdin: Stdin = None) -> str:
        """Judge a node and return what it would print."""
        self.report.spend()
        match node:
            case syntax.Simple():
                return self._simple(node, stdin)
            case syntax.Sequence(commands):
                return "".join([self._statement(command, stdin) for command in commands])
            case syntax.Chain(links):
                return self._chain(links, stdin)
            case syntax.Pipeline(stages):
                for stage in stages:
                    stdin = self.fork().run(stage, stdin)
                return stdin or ""
            case syntax.Subshell(body):
                return self.fork().run(body, stdin)
            case syntax.Choice(words, branches):
                for word in words:
                    joined(self, word)
                return self._maybe(branches, stdin)
            case syntax.ForLoop(variable, words, body):
                output = []
                for value in dict.fromkeys(field for word in words for field in fields(self, word)):
                    self.variables[variable] = value
                    output.append(self._maybe([body], stdin) if UNKNOWN in value else self.run(body, stdin))
                return "".join(output)
            case syntax.WhileLoop(condition, body):
                # Once for each line that it may read, and twice at least, to see what a round changes.
                lines: list[Stdin] = list(dict.fromkeys(stdin.splitlines())) if stdin else [stdin]
                rounds = lines if len(lines) > 1 else lines * 2
                return "".join([self._maybe([syntax.Sequence([condition, body])], line) for line in rounds])
            case syntax.Function(name, body):
                self.functions[name] = body
                self._judge_definition(name, body)
                return ""
            case syntax.Redirected(body, redirects, text):
                return redirected(self, redirects, stdin, shown(text), lambda source: self.run(body, source))

    def _judge_definition(self, name: str, body: syntax.Node) -> None:
        """A function defined at the prompt outlives this text, and its later calls will not show its body."""
        if not self.in_script:
            child = self.fork()
            child.positional = [SOME_NAME] * 9
            del child.functions[name]
            with child.deeper():
                child.run(body)

    def _statement(self, node: syntax.Node, stdin: Stdin) -> str:
        output = self.run(node, stdin)
        if not self.stops_on_error or isinstance(node, syntax.Chain):
            self.other_cwds |= self.failed_cwds
        self.failed_cwds = frozenset()
        return output

    def _chain(self, links: list[tuple[str, syntax.Node]], stdin: Stdin) -> str:
        output = []
        skipped_from: dict[str, str] | None = None
        for operator, node in links:
            if operator == "||":
                self.other_cwds, certain = self.other_cwds | self.failed_cwds, self.other_cwds
                output.append(self._maybe([node], stdin))
                if builtins.leaves(node):
                    self.other_cwds, skipped_from = certain, None
                self.failed_cwds = frozenset()
                continue
            if operator and skipped_from is None:
                skipped_from = dict(self.variables)
            before = self.cwd
            output.append(self.run(node, stdin))
            if operator and self.cwd != before:
                self.failed_cwds |= {before}
        # A variable that is set after && keeps its earlier value if the left side fails.
        self.variables |= {name: UNKNOWN for name, old in (skipped_from or {}).items() if self._changed(name, old)}
        return "".join(output)

    def _changed(self, name: str, old: str) -> bool:
        return name != "OLDPWD" and self.variables.get(name) != old

    def _maybe(self, branches: list[syntax.Node], stdin: Stdin) -> str:
        """Run each branch from the same state, then keep only what holds whichever ran."""
        children = [self.fork() for _ in branches]
        output = "".join([child.run(branch, stdin) for child, branch in zip(children, branches, strict=True)])
        for child in children:
            self.other_cwds |= ({child.cwd} | child.other_cwds | child.failed_cwds) - {self.cwd} - self.failed_cwds
            self.maybe_defined = self.maybe_defined.union(child.functions.keys() - self.functions.keys())
            self.functions |= child.functions
            self.aliases |= child.aliases
            if child.positional != self.positional:
                self.positional = None
            for name, value in child.variables.items():
                if self.variables.setdefault(name, value) != value:
                    self.variables[name] = DOWNLOADED if DOWNLOADED in value else UNKNOWN
        return output

    def _simple(self, node: syntax.Simple, stdin: Stdin) -> str:
        if len(self.other_cwds) > MAX_FOLDERS:
            self.other_cwds = frozenset([UNKNOWN])
        others = frozenset(self.other_cwds - {self.cwd})
        children = [self.fork() for _ in others]
        self.other_cwds = frozenset()
        output = self._simple_here(node, stdin)
        for child, cwd in zip(children, sorted(others), strict=True):
            child.cwd, child.other_cwds = cwd, frozenset()
            child._simple_here(node, stdin)
            self.other_cwds |= {child.cwd} - {self.cwd}
            self.variables |= {name: UNKNOWN for name, old in child.variables.items() if self._changed(name, old)}
        return output

    def _simple_here(self, node: syntax.Simple, stdin: Stdin) -> str:
        text = self.report.command = shown(node.text, 1000)
        argv = [field for word in node.words for field in fields(self, word)]
        variables.hold_printed_secrets(self, argv, node.words)
        earlier = {assignment.name: self.variables.get(assignment.name) for assignment in node.assignments}
        for assignment in node.assignments:
            variables.assign(self, assignment)
        output = redirected(self, node.redirects, stdin, text, lambda source: self._dispatch(argv, source))
        if argv and not any(assignment.is_array for assignment in node.assignments):
            variables.restore(self, earlier)
        return output

    def _dispatch(self, argv: list[str], stdin: Stdin) -> str:
        if not argv:
            return ""
        if argv[:2] == ["printf", "-v"] and argv[2:]:
            self.variables[argv[2]] = self.call(["printf", *argv[3:]])
            return ""
        if argv[0] in self.aliases:  # It may not be in force yet, so the plain command is judged as well.
            child = self.fork()
            child.positional = argv[1:]
            child.run_text(child.aliases.pop(argv[0]) + ' "$@"', stdin)
        if argv[0] not in self.functions:
            return calls.judge_call(self, argv, stdin)
        if argv[0] in self.maybe_defined:
            self.call(argv, stdin)
        outer = self.positional, self.shadowed
        self.positional, self.shadowed = argv[1:], {}
        with self.deeper():
            output = self.run(self.functions[argv[0]], stdin)
        variables.restore(self, self.shadowed)
        self.positional, self.shadowed = outer
        return output
