"""The tree that the parser builds, its limits and its errors."""

from __future__ import annotations

from dataclasses import dataclass, field

MAX_CHARACTERS = 1_000_000
MAX_WORDS = 20_000
MAX_NESTING = 48


class Invalid(Exception):
    """Text that no further line could turn into a command."""


class Incomplete(Invalid):
    """Text at which a shell would wait for more. It would already have run the lines in `finished`."""

    finished: Sequence | None = None


@dataclass(slots=True)
class Literal:
    text: str
    quoted: bool


@dataclass(slots=True)
class Parameter:
    """`$name` or `${name OPERATOR argument}`. The name is empty where a form is not understood."""

    name: str
    quoted: bool
    operator: str = ""
    argument: Word = field(default_factory=list)


@dataclass(slots=True)
class Substitution:
    """The opener is `$(` (backticks too), `<(` or `>(`."""

    opener: str
    body: Sequence
    quoted: bool


@dataclass(slots=True)
class Arithmetic:
    inner: Word


Part = Literal | Parameter | Substitution | Arithmetic
Word = list[Part]


@dataclass(slots=True)
class Redirect:
    """A heredoc's target is its body."""

    descriptor: str
    operator: str
    target: Word


@dataclass(slots=True)
class Assignment:
    name: str
    values: list[Word]
    appends: bool
    is_array: bool


@dataclass(slots=True)
class Simple:
    assignments: list[Assignment]
    words: list[Word]
    redirects: list[Redirect]
    text: str


@dataclass(slots=True)
class Pipeline:
    stages: list[Node]


@dataclass(slots=True)
class Chain:
    """Commands joined by `&&` and `||`. Each comes with the operator before it."""

    links: list[tuple[str, Node]]


@dataclass(slots=True)
class Sequence:
    commands: list[Node]


@dataclass(slots=True)
class Subshell:
    """Parentheses, or a background job."""

    body: Node


@dataclass(slots=True)
class Choice:
    """`if`, `case` and tests: the words are expanded, then any of the branches may run."""

    words: list[Word]
    branches: list[Node]


@dataclass(slots=True)
class ForLoop:
    variable: str
    words: list[Word]
    body: Node


@dataclass(slots=True)
class WhileLoop:
    condition: Node
    body: Node


@dataclass(slots=True)
class Function:
    name: str
    body: Node


@dataclass(slots=True)
class Redirected:
    body: Node
    redirects: list[Redirect]
    text: str


Node = Simple | Pipeline | Chain | Sequence | Subshell | Choice | ForLoop | WhileLoop | Function | Redirected
