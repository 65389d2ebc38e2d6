"""Reads words: quotes, escapes, parameters and substitutions."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from me.boundary.shell.syntax import (
    MAX_NESTING,
    MAX_WORDS,
    Arithmetic,
    Incomplete,
    Invalid,
    Literal,
    Parameter,
    Part,
    Sequence,
    Substitution,
    Word,
)

_BARE = re.compile(r"""[^ \t\n;&|<>()'"\\$`]+""")
_RUN = re.compile(r"""[^'"\\$`(){}\[\]]+|.""", re.S)
_QUOTED_RUN = re.compile(r"""[^"\\$`]+|.""", re.S)
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]", re.A)
_BRACED = re.compile(
    r"([A-Za-z_]\w*|\d+|[@*]|[#?$!-](?=\}))(?:\[[@*]\]|(?<=BASH_SOURCE)\[0\])?(:?[-=+?]|##?|%%?|//?|(?=\}))", re.A
)
_ANSI_STRING = re.compile(r"((?:[^'\\]|\\.)*+)'", re.S)
# Bash's extended globs, and those of zsh's qualifiers that cannot run code.
_GLOB_GROUP = re.compile(r"\([\w.*?|/@,\[\]^-]+\)")
_ESCAPE = re.compile(r"\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U000[\da-fA-F]{5}|0?[0-7]{1,3}|.)", re.S)
_CONTROLS = dict(zip("abeEfnrtv\\'\"", "\a\b\x1b\x1b\f\n\r\t\v\\'\"", strict=True))


def unescape(text: str) -> str:
    """Decode the backslash escapes of `$'…'`, `printf` and `echo -e`."""

    def decode(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8) % 256)
        return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, match[0])

    return _ESCAPE.sub(decode, text)


class WordReader(ABC):
    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.position = 0
        self.depth = depth
        self._words = 0
        self._not_arithmetic: set[int] = set()

    @abstractmethod
    def script(self) -> Sequence:
        """Parse all of the text."""

    @abstractmethod
    def substitution(self) -> Sequence:
        """Parse commands up to and including the `)` that closes them."""

    def peek(self, count: int = 1) -> str:
        return self.text[self.position : self.position + count]

    def take(self, expected: str) -> bool:
        found = self.text.startswith(expected, self.position)
        if found:
            self.position += len(expected)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def missing(self, what: str) -> Invalid:
        if self.position >= len(self.text):
            return Incomplete(f"it ends where {what} should follow")
        line = self.text.count("\n", 0, self.position) + 1
        return Invalid(f"line {line} has {self.peek(12)!r} where {what} should be")

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.depth >= MAX_NESTING:
            raise Invalid(f"it is nested more than {MAX_NESTING} deep")
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    @contextmanager
    def reader_of(self, text: str) -> Iterator[Self]:
        """A reader for enclosed text, which no further line can complete."""
        try:
            with self.nested():
                yield type(self)(text, self.depth)
        except Incomplete as error:
            raise Invalid(str(error)) from None

    def word(self) -> Word:
        """The next word, which is empty at an operator or at the end."""
        parts: Word = []
        while True:
            if not parts and self.take("=("):
                parts.append(Substitution("<(", self.substitution(), False))
            elif bare := self.match(_BARE):
                parts.append(Literal(bare[0], False))
                if any(sign in bare[0] for sign in "*?@!+") and (group := self.match(_GLOB_GROUP)):
                    parts.append(Literal(group[0], False))
            elif (opener := self.peek(2)) in ("<(", ">("):
                self.position += 2
                parts.append(Substitution(opener, self.substitution(), False))
            elif self.peek() and self.peek() in "'\"\\$`":
                parts += self._special(quoted=False)
            else:
                self._words += bool(parts)
                if self._words > MAX_WORDS:
                    raise Invalid(f"it has more than {MAX_WORDS:,} words")
                return parts

    def until(self, closer: str, quoted: bool, opener: str = "") -> Word:
        """Read through `closer`, or to the end if it is empty. Blanks and operators are plain text here."""
        parts: Word = []
        unclosed = 0
        with self.nested():
            while character := self.peek():
                if character == closer and not unclosed:
                    self.position += 1
                    return parts
                if character in "\\$`" or (character == '"' and closer) or (character == "'" and not quoted):
                    parts += self._special(quoted, closer)
                elif run := self.match(_QUOTED_RUN if closer in ("", '"') else _RUN):
                    unclosed += (character == opener) - (character == closer)
                    parts.append(Literal(run[0], quoted))
        if closer:
            raise self.missing(f"a closing {closer}")
        return parts

    def arithmetic(self) -> Arithmetic | None:
        """Read `((…))`, unless it turns out to be two subshells."""
        start = self.position
        if start in self._not_arithmetic or not self.take("(("):
            return None
        inner = self.until(")", quoted=True, opener="(")
        if self.take(")"):
            return Arithmetic(inner)
        # Remembered, or nested ones would be retried exponentially often.
        self._not_arithmetic.add(start)
        self.position = start
        return None

    def _special(self, quoted: bool, closer: str = "") -> Word:
        character = self.peek()
        self.position += 1
        if character == "'":
            return [Literal(self._raw_until("'"), True)]
        if character == '"':
            return self.until('"', quoted=True) or [Literal("", True)]
        if character == "$":
            return self._dollar(quoted)
        if character == "`":
            return [self._backticks(quoted, in_double_quotes=closer == '"')]
        escaped = self.peek()
        if not escaped or (escaped == "\n" and self.position + 1 == len(self.text) and not quoted):
            raise Incomplete("it ends with a backslash")
        if quoted and escaped not in "$`\\\n" + closer + ('"' if closer else ""):
            return [Literal("\\", True)]
        self.position += 1
        return [] if escaped == "\n" else [Literal(escaped, True)]

    def _raw_until(self, closer: str) -> str:
        start, end = self.position, self.text.find(closer, self.position)
        if end < 0:
            raise Incomplete(f"it ends where a closing {closer} should follow")
        self.position = end + 1
        return self.text[start:end]

    def _dollar(self, quoted: bool) -> Word:
        while self.take("\\\n"):
            pass
        if arithmetic := self.arithmetic():
            return [arithmetic]
        if self.take("("):
            return [Substitution("$(", self.substitution(), quoted)]
        if self.take("["):
            return [Arithmetic(self.until("]", quoted=True, opener="["))]
        if self.take("{"):
            if self.peek() and self.peek() in " \t\n|":
                raise self.missing("a variable's name")
            head = self.match(_BRACED)
            name, operator = head.groups() if head else ("", "")
            # Single quotes are plain text in "${x:-'…'}", but still quote in "${x#'…'}".
            argument = self.until("}", quoted and not operator.startswith(("#", "%", "/")))
            return [Parameter(name, quoted, operator, argument)]
        if name_only := self.match(_NAME):
            return [Parameter(name_only[0], quoted)]
        if not quoted and self.take("'"):
            if not (string := self.match(_ANSI_STRING)):
                raise Incomplete("it ends where a closing ' should follow")
            return [Literal(unescape(string[1]).partition("\0")[0], True)]
        return [] if not quoted and self.peek() == '"' else [Literal("$", quoted)]

    def _backticks(self, quoted: bool, in_double_quotes: bool) -> Part:
        pieces = [self._raw_until("`")]
        while (len(pieces[-1]) - len(pieces[-1].rstrip("\\"))) % 2:
            pieces.append(self._raw_until("`"))
        escapes = r'\\([$`\\"])' if in_double_quotes else r"\\([$`\\])"
        with self.reader_of(re.sub(escapes, r"\1", "`".join(pieces))) as reader:
            return Substitution("$(", reader.script(), quoted)
