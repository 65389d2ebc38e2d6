"""A command line as options and operands, and the patterns that the knowledge matches against it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache


class Arguments:
    """`valued` names the options that take a value. Reading stops before operand number `stop_at`."""

    def __init__(self, words: Sequence[str], valued: Collection[str] = (), stop_at: int | None = None) -> None:
        self.operands: list[str] = []
        self.options: dict[str, list[str]] = {}
        self.rest: list[str] = []
        index, ended = 0, False
        while index < len(words):
            word = words[index]
            index += 1
            if ended or word == "-" or not word.startswith("-"):
                if len(self.operands) == stop_at:
                    self.rest = list(words[index - 1 :])
                    return
                self.operands.append(word)
            elif word == "--":
                ended = True
                self.options["--"] = []
            elif self._option(word, valued, words[index] if index < len(words) else ""):
                index += 1

    def _option(self, word: str, valued: Collection[str], following: str) -> bool:
        """Record one option or a cluster of them, and say whether it used up the following word."""
        name, equals, value = word.partition("=")
        if name == "--no-dry-run":
            self.options = {key: values for key, values in self.options.items() if key not in ("-n", "--dry-run")}
        if word.startswith("--") or name in valued:
            takes_next = not equals and name in valued
            self.options.setdefault(name, []).extend([value] if equals else [following] if takes_next else [])
            return takes_next
        self.options.setdefault(name, []).extend([value] if equals else [])
        for offset, letter in enumerate(name[1:], 2):
            values = self.options.setdefault("-" + letter, [])
            if "-" + letter in valued:
                # A cluster may really be one option with its value attached, so it never swallows another option.
                takes_next = not word[offset:] and not (offset > 2 and re.match(r"-.", following))
                values.append(following if takes_next else word[offset:])
                return takes_next
        return False

    def has(self, *names: str) -> bool:
        return any(name in self.options for name in names)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]

    def select(self, selectors: Sequence[str]) -> list[str]:
        """The words that selectors such as `last`, `2..` or `-o when build` point at."""
        chosen = []
        for selector in selectors:
            what, _, condition = selector.partition(" when ")
            if not condition or compile_pattern(condition).match(self) is not None:
                chosen += self._select(what)
        return chosen

    def _select(self, what: str) -> list[str]:
        if what.startswith("-"):
            return self.values(*what.split("|"))
        if what.endswith("="):
            return [operand.removeprefix(what) for operand in self.operands if operand.startswith(what)]
        if what[0].isdigit():
            first = int(what.rstrip("."))
            return self.operands[first - 1 : None if what.endswith("..") else first]
        named = {"all": self.operands, "last": self.operands[-1:], "but-last": self.operands[:-1]}
        return named.get(what, [what])


@dataclass(frozen=True)
class Pattern:
    """Leading operands and options in any order, such as `reset --hard` or `** delete|rm !--dry-run`."""

    words: tuple[tuple[str, ...], ...]
    options: tuple[tuple[str, ...], ...]
    absent: tuple[str, ...]

    @property
    def weight(self) -> int:
        return sum(word != ("**",) for word in self.words) + len(self.options)

    def match(self, arguments: Arguments) -> list[str] | None:
        """The words that name the match, or None."""
        names = self._match_words(0, arguments.operands)
        if names is None or any(_has(arguments, option) for option in self.absent):
            return None
        for alternatives in self.options:
            if not any(_has(arguments, option) for option in alternatives):
                return None
            names.append(alternatives[0].partition("=")[0])
        return names

    def _match_words(self, index: int, operands: list[str]) -> list[str] | None:
        if index == len(self.words):
            return []
        globs = self.words[index]
        if globs == ("**",):
            for skipped in range(min(len(operands), 8)):
                if (names := self._match_words(index + 1, operands[skipped:])) is not None:
                    return operands[:skipped] + names
            return None
        if globs == ("$",):
            return None if operands else []
        if not operands or not any(_fits(operands[0], glob) for glob in globs):
            return None
        names = self._match_words(index + 1, operands[1:])
        return names if names is None or globs == ("*",) else [operands[0], *names]


def _fits(word: str, glob: str) -> bool:
    return fnmatchcase(word, glob) if "*" in glob else word == glob


def _has(arguments: Arguments, option: str) -> bool:
    name, equals, glob = option.partition("=")
    if equals:
        return any(_fits(value, glob) for value in arguments.values(name))
    values = arguments.options.get(name)
    return values is not None and not (values and values[-1] in ("false", "none"))


@cache
def compile_pattern(text: str) -> Pattern:
    terms = [tuple(term.split("|")) for term in text.split()]
    return Pattern(
        tuple(term for term in terms if not term[0].startswith(("-", "!"))),
        tuple(term for term in terms if term[0].startswith("-")),
        tuple(name.lstrip("!") for term in terms if term[0].startswith("!") for name in term),
    )
