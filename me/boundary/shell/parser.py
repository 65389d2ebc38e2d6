"""The grammar of lists, pipelines and compound commands."""

import re

from me.boundary.shell.lines import LineReader
from me.boundary.shell.syntax import (
    MAX_CHARACTERS,
    Chain,
    Choice,
    ForLoop,
    Function,
    Incomplete,
    Invalid,
    Node,
    Parameter,
    Pipeline,
    Redirected,
    Sequence,
    Subshell,
    WhileLoop,
    Word,
)

_BREAK = r"(?=[ \t\n;&|<>()]|\Z)"
_OPENER = re.compile(rf"(?:if|for|select|while|until|case|function|coproc|\{{|\[\[){_BREAK}")
_CLOSER = re.compile(rf"(?:then|elif|else|fi|do|done|esac|\}}){_BREAK}|\)|;;&?|;&")
_IN = re.compile(rf"in{_BREAK}")
_PREFIX = re.compile(r"(?:!|time(?:[ \t]+-p)?)[ \t]+(?![ \t-])")
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|&|\|(?!\|)")
_BACKGROUND = re.compile(r"&(?:\||!(?=[ \t]*(?:\n|\Z)))?")
_SEMICOLON = re.compile(r";(?![;&])")
_FUNCTION = re.compile(r"([\w:.+-]+)[ \t]*\([ \t]*\)")
_FUNCTION_NAME = re.compile(r"([\w:.+-]+)(?:[ \t]*\([ \t]*\))?")
_VARIABLE = re.compile(r"[A-Za-z_]\w*")
_TEST_END = re.compile(rf"\]\]{_BREAK}")
_TEST_OPERATOR = re.compile(r"[&|()]|[<>](?!\()")


def parse(text: str) -> Sequence:
    """Raises `Incomplete` where a shell would wait for more, and `Invalid` for any other fault."""
    if len(text) > MAX_CHARACTERS:
        raise Invalid(f"it is longer than {MAX_CHARACTERS:,} characters")
    if "\0" in text:
        raise Invalid("it contains a NUL character")
    return Parser(text).script()


class Parser(LineReader):
    def script(self) -> Sequence:
        commands: list[Node] = []
        finished = 0
        try:
            self.skip_lines()
            while self.peek():
                commands.append(self._statement())
                self.skip_blanks()
                if self.peek() == "\n":
                    self.skip_lines()
                    finished = len(commands)
            self.read_heredocs()
        except Incomplete as error:
            error.finished = Sequence(commands[:finished])
            raise
        return Sequence(commands)

    def substitution(self) -> Sequence:
        # A heredoc opened outside starts after the outer line, not after a line in here.
        outer, self.heredocs = self.heredocs, []
        body, _ = self._block(")", may_be_empty=True)
        self.heredocs = outer + self.heredocs
        return body

    def _block(self, *closers: str, may_be_empty: bool = False) -> tuple[Sequence, str]:
        commands = []
        with self.nested():
            self.skip_lines()
            while self.peek() and not _CLOSER.match(self.text, self.position):
                commands.append(self._statement())
                self.skip_lines()
        closer = _CLOSER.match(self.text, self.position)
        if not commands and not may_be_empty:
            raise self.missing("a command")
        if not closer or closer[0] not in closers:
            raise self.missing(closers[0])
        self.position = closer.end()
        return Sequence(commands), closer[0]

    def _statement(self) -> Node:
        links = [("", self._pipeline())]
        while operator := self.match(_AND_OR):
            self.skip_lines()
            links.append((operator[0], self._pipeline()))
        node = Chain(links) if len(links) > 1 else links[0][1]
        if self.match(_BACKGROUND):
            return Subshell(node)
        if self.match(_SEMICOLON) or self.peek() in ("", "\n") or _CLOSER.match(self.text, self.position):
            return node
        raise self.missing("the end of the command")

    def _pipeline(self) -> Node:
        negated = False
        while prefix := self.match(_PREFIX):
            negated |= prefix[0][0] == "!"
        stages = [self._command()]
        while self.match(_PIPE):
            self.skip_lines()
            stages.append(self._command())
        node = Pipeline(stages) if len(stages) > 1 else stages[0]
        # What follows `! cd x &&` runs where the cd did not happen.
        return Choice([], [node]) if negated else node

    def _command(self) -> Node:
        if _CLOSER.match(self.text, self.position):
            raise self.missing("a command")
        if not (body := self._compound()):
            return self.simple()
        self.skip_blanks()
        start = self.position
        redirects = []
        while redirect := self.redirect():
            redirects.append(redirect)
            self.skip_blanks()
        return Redirected(body, redirects, self.text[start : self.position]) if redirects else body

    def _compound(self) -> Node | None:
        if arithmetic := self.arithmetic():
            return Choice([[arithmetic]], [])
        if self.take("("):
            return Subshell(self._block(")")[0])
        if not (opener := self.match(_OPENER)):
            head = self.match(_FUNCTION)
            return Function(head[1], self._inner_command()) if head else None
        self.skip_blanks()
        match opener[0]:
            case "{":
                return self._block("}")[0]
            case "if":
                return self._if()
            case "while" | "until":
                return WhileLoop(self._block("do")[0], self._block("done")[0])
            case "for" | "select":
                return self._for()
            case "case":
                return self._case()
            case "[[":
                return self._test()
            case "coproc":
                return Subshell(self._inner_command())
        if not (head := self.match(_FUNCTION_NAME)):
            raise self.missing("a function's name")
        return Function(head[1], self._inner_command())

    def _inner_command(self) -> Node:
        self.skip_lines()
        with self.nested():
            return self._command()

    def _if(self) -> Node:
        first = self._block("then")[0]
        body, closer = self._block("fi", "elif", "else")
        branches: list[Node] = [body]
        while closer == "elif":
            condition = self._block("then")[0]
            body, closer = self._block("fi", "elif", "else")
            branches.append(Sequence([condition, body]))
        if closer == "else":
            branches.append(self._block("fi")[0])
        return Sequence([first, Choice([], branches)])

    def _for(self) -> Node:
        if arithmetic := self.arithmetic():
            return WhileLoop(Choice([[arithmetic]], []), self._loop_body())
        if not (variable := self.match(_VARIABLE)):
            raise self.missing("a variable's name")
        self.skip_lines()
        if self.take("("):  # zsh: for x (a b) command
            return ForLoop(variable[0], self.words_in_parentheses(), self._inner_command())
        words: list[Word] = [[Parameter("@", True)]]
        if self.match(_IN):
            words = []
            self.skip_blanks()
            while word := self.word():
                words.append(word)
                self.skip_blanks()
        return ForLoop(variable[0], words, self._loop_body())

    def _loop_body(self) -> Node:
        self.skip_blanks()
        self.match(_SEMICOLON)
        self.skip_lines()
        if self.peek() == "{":
            return self._inner_command()
        if self._block("do", may_be_empty=True)[0].commands:
            raise Invalid("a loop has commands before its do")
        return self._block("done")[0]

    def _case(self) -> Node:
        choice = Choice([self.required_word("a word after case")], [])
        self.skip_lines()
        if not self.match(_IN):
            raise self.missing("in")
        while True:
            self.skip_lines()
            if (closer := _CLOSER.match(self.text, self.position)) and closer[0] == "esac":
                self.position = closer.end()
                return choice
            if not self.peek():
                raise self.missing("esac")
            self.take("(")
            while True:
                choice.words.append(self.required_word("a pattern"))
                self.skip_blanks()
                if not self.take("|"):
                    break
            if not self.take(")"):
                raise self.missing("a closing )")
            body, end = self._block("esac", ";;", ";&", ";;&", may_be_empty=True)
            choice.branches.append(body)
            if end == "esac":
                return choice

    def _test(self) -> Node:
        words = []
        self.skip_lines()
        while not self.match(_TEST_END):
            if word := self.word():
                words.append(word)
            elif not self.match(_TEST_OPERATOR):
                raise self.missing("]]")
            self.skip_lines()
        return Choice(words, [])
