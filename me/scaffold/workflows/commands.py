"""What kind of command ran, and whether the exit status is really its own."""

import re
from collections.abc import Iterator

from me.boundary.shell import syntax
from me.boundary.shell.parser import parse
from me.scaffold.handbook.definitions import CommandKind

LONGEST = 8_000
KINDS: dict[CommandKind, str] = {
    "install": r"(?:pip[\d.]*|uv pip|pipx|poetry|pipenv|pdm|bundle|gem|composer|conda|brew|apt|apt-get|cargo) install"
    r"|(?:npm|pnpm|yarn|bun) (?:install|ci|i|add)|yarn$|uv (?:sync|add)|poetry add|cargo fetch|make (?:install|setup)"
    r"|go get|go mod download|go mod tidy|dotnet restore|mix deps\.get",
    "diff": r"git(?: --no-pager| -C \S+)* (?:diff|show)|diff",
    "search": r"rg|[ef]?grep|ag|find|fd|ls|tree|cat|head|tail|less|sed -n|wc|jq|journalctl|ps|ss|df|du|stat"
    r"|git(?: --no-pager| -C \S+)* (?:log|grep|blame|status|ls-files)|(?:docker|kubectl) logs|systemctl status",
}
NO_PROGRAM = re.compile(
    r"(?:cd|echo|printf|true|false|:|exit|test|\[|pwd|export|source|\.|sleep|mkdir|touch|cp|mv|rm|ln|chmod|tee|sed|awk"
    r"|sort|uniq|cut|tr|xargs|which|type|git|venv|virtualenv|uv venv|patch)(?: |$)"
)


def kind_of(words: str) -> CommandKind | None:
    """Of one simple command."""
    from me.scaffold.runners import ONLY_ASKS, kinds_of, programs_in  # its patterns take a while to compile

    bare = next(iter(programs_in(words)), "")
    if not bare.strip() or ONLY_ASKS.search(bare):
        return None
    for kind, pattern in KINDS.items():
        if any(re.match(rf"(?:{pattern})(?: |$)", it.strip()) for it in (words, bare)):
            return kind
    if checks := kinds_of(words) - {"lint"}:
        return "tests" if "test" in checks else "build"
    return None if NO_PROGRAM.match(bare) else "program"


def deciding(command: str, *, failed: bool) -> list[str]:
    """The simple commands that the line's outcome speaks for. After `pytest; echo done`, it says nothing of pytest."""
    try:
        return list(_deciding(parse(command), failed, whole_pipeline=True)) if len(command) <= LONGEST else []
    except syntax.Invalid:
        return []


def _deciding(node: syntax.Node, failed: bool, *, whole_pipeline: bool) -> Iterator[str]:
    match node:
        case syntax.Simple(words=words):
            yield " ".join("".join(it.text if isinstance(it, syntax.Literal) else "$" for it in word) for word in words)
        case syntax.Sequence([*_, last]) | syntax.Redirected(last):
            yield from _deciding(last, failed, whole_pipeline=whole_pipeline)
        case syntax.Pipeline(stages):
            for stage in stages if whole_pipeline else stages[-1:]:
                yield from _deciding(stage, failed, whole_pipeline=False)
        case syntax.Chain(links) if failed or all(operator != "||" for operator, _ in links):
            for n, (_, link) in enumerate(links, 1):
                yield from _deciding(link, failed, whole_pipeline=whole_pipeline and n == len(links))
