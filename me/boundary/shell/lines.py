"""Reads simple commands, their redirections, and the heredocs that follow a line."""

import re

from me.boundary.shell.syntax import Assignment, Incomplete, Invalid, Literal, Parameter, Redirect, Simple, Word
from me.boundary.shell.words import WordReader

_BLANKS = re.compile(r"(?:[ \t]+|\\\n(?!\Z))*+(?:#[^\n]*)?")
_REDIRECT = re.compile(r"(\d+(?!&|\d)|\{\w+\}(?!&)|)(<<<|<<-|<<|<>|<&|>&|>>|>\||&>>|&>|[<>](?!\())")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[[^\]\s$`;&|<>()]*\]|\[\"?\$\{?\w+\}?\"?\])?(\+?)=", re.A)
_ARRAY = re.compile(r"[A-Za-z_]\w*\+?=\(", re.A)
_DECLARERS = {"declare", "export", "local", "readonly", "typeset"}


class LineReader(WordReader):
    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self.heredocs: list[tuple[Redirect, str, bool]] = []

    def skip_blanks(self) -> None:
        self.match(_BLANKS)

    def skip_lines(self) -> None:
        self.skip_blanks()
        while self.take("\n"):
            self.read_heredocs()
            self.skip_blanks()

    def required_word(self, what: str) -> Word:
        self.skip_blanks()
        if not (word := self.word()):
            raise self.missing(what) if self.peek() else Invalid(f"it ends without {what}")
        return word

    def words_in_parentheses(self) -> list[Word]:
        words = []
        self.skip_lines()
        while not self.take(")"):
            if not (word := self.word()):
                raise self.missing("a closing )")
            words.append(word)
            self.skip_lines()
        return words

    def simple(self) -> Simple:
        start = end = self.position
        command = Simple([], [], [], "")
        declares = False
        while True:
            may_assign = not command.words or (declares and _ARRAY.match(self.text, self.position))
            if redirect := self.redirect():
                command.redirects.append(redirect)
            elif may_assign and (head := self.match(_ASSIGNMENT)):
                is_array = self.take("(")
                values = self.words_in_parentheses() if is_array else [self.word()]
                if head[2]:  # One item of an array changes, and the others are not known here.
                    values.insert(0, [Parameter("", True)])
                command.assignments.append(Assignment(head[1], values, bool(head[3]), is_array or bool(head[2])))
            elif word := self.word():
                if not command.words:
                    declares = isinstance(word[0], Literal) and word[0].text in _DECLARERS
                command.words.append(word)
            else:
                break
            end = self.position
            self.skip_blanks()
        if end == start:
            raise self.missing("a command")
        command.text = self.text[start:end]
        return command

    def redirect(self) -> Redirect | None:
        if not (head := self.match(_REDIRECT)):
            return None
        if self.peek(2) == "! ":
            raise Invalid("bash and zsh read >! differently, so write >| instead")
        self.skip_blanks()
        start = self.position
        redirect = Redirect(head[1], head[2], self.required_word(f"a word after {head[2]}"))
        if redirect.operator in ("<<", "<<-"):
            literals = [part for part in redirect.target if isinstance(part, Literal)]
            if len(literals) < len(redirect.target):
                raise Invalid(f"the heredoc's delimiter {self.text[start : self.position]} has an expansion in it")
            delimiter = "".join(part.text for part in literals)
            self.heredocs.append((redirect, delimiter, any(part.quoted for part in literals)))
        return redirect

    def read_heredocs(self) -> None:
        pending, self.heredocs = self.heredocs, []
        for redirect, delimiter, quoted in pending:
            lines = []
            while True:
                if self.position >= len(self.text):
                    raise Incomplete(f"its heredoc has no closing {delimiter} line")
                pieces = [self._line()]
                while not quoted and (len(pieces[-1]) - len(pieces[-1].rstrip("\\"))) % 2:
                    pieces[-1:] = [pieces[-1][:-1], self._line()]
                line = "".join(pieces).lstrip("\t" if redirect.operator == "<<-" else "")
                if line == delimiter:
                    break
                lines.append(line + "\n")
            if quoted:
                redirect.target = [Literal("".join(lines), True)]
            else:
                with self.reader_of("".join(lines)) as reader:
                    redirect.target = reader.until("", quoted=True)

    def _line(self) -> str:
        start, end = self.position, self.text.find("\n", self.position)
        end = len(self.text) if end < 0 else end
        self.position = min(end + 1, len(self.text))
        return self.text[start:end]
