"""Working memory: the paths, URLs, ports, branches and packages that the conversation keeps coming back to."""

import re
from collections.abc import Iterable, Iterator

from me.kernel.events import Emit, Event, Heard, StepStarted, ToolFinished, ToolStarted
from me.kernel.events.scaffold import Minded
from me.kernel.faculty import Faculty, Percept
from me.kernel.intents import Intent, NewConversation
from me.scaffold.bearings import Bearings, Entity
from me.scaffold.handbook.definitions import EntityKind
from me.scaffold.layers import Layers
from me.scaffold.profiles import Profiles

FADES_AFTER = 8
PINNED_AT = 3
MOST = 50
MOST_AT_ONCE = 10
MOST_READ = 2_000
SHOWN = 4

URL = re.compile(r"https?://[^\s<>\"'`)\]]{1,200}")
PORT = re.compile(r"(?:[Pp]ort[ =:]+|localhost:|\d\.\d{1,3}\.\d{1,3}\.\d{1,3}:)(\d{2,5})\b")
BRANCH = re.compile(
    r"\bgit (?:switch(?: -c)?|checkout -b|merge|rebase) (\w[\w./-]*\w)"
    r"|\bbranch (?:named |called )?(?:[`'\"](\w[\w./-]*)|(\w+[/-][\w./-]*\w|main\b|master\b))"
    r"|\bthe `?(\w+[/-][\w./-]*\w|main|master)`? branch"
)
INSTALL = re.compile(
    r"\b(?:pip3?|pipx|uv|poetry|npm|pnpm|yarn|bun|cargo|gem|brew|apt|apt-get|conda|go) (?:install|add|get|i) "
    r"([^;&|\n`>]+)"
)
PACKAGE = re.compile(r"@?[A-Za-z][\w./-]*")
TAKES_A_VALUE = re.compile(r"(?<!\S)(?:-[rcei]|--(?:index-url|prefix|target|python|path)) \S+")
TOKEN = re.compile(r"[\w~@./-]{3,200}")
SUFFIXES = (
    "py|pyi|[cm]?[jt]sx?|rs|go|c|h|cc|cpp|hpp|java|kt|rb|php|cs|swift|sh|sql|html|css|vue|md|rst|txt|json|jsonl"
    "|ya?ml|toml|ini|cfg|conf|xml|csv|log|lock|tf|db|gz|pdf|png"
)
PATH = re.compile(rf".*\w\.(?:{SUFFIXES})|(?:~|\.\.?)/.+|/(?!dev/)[\w.-]+/.+|\w[\w./-]*/|(?:.*/)?(?:Make|Docker)file")


def entities_in(text: str, *, addresses_only: bool = False) -> Iterator[tuple[str, EntityKind]]:
    text = text[:MOST_READ]
    yield from ((url.rstrip(".,;:"), "url") for url in URL.findall(text))
    if any(sign in text for sign in ("ort", "localhost", ".0.")):  # far quicker than the search
        yield from ((port, "port") for port in PORT.findall(text) if int(port) < 1 << 16)
    if addresses_only:
        return
    text = URL.sub(" ", text)
    yield from (("".join(groups), "branch") for groups in BRANCH.findall(text))
    for arguments in INSTALL.findall(text):
        for word in TAKES_A_VALUE.sub("", arguments).split():
            if word in ("and", "then", "to", "in", "for"):  # the command was part of a sentence
                break
            if name := PACKAGE.match(word.strip("'\"")):
                yield name[0].rstrip("."), "package"
    tokens = (token.rstrip(".") for token in TOKEN.findall(text))
    yield from ((token.removeprefix("./"), "path") for token in tokens if PATH.fullmatch(token))


def reminder(entities: Iterable[tuple[str, EntityKind]]) -> Percept:
    by_kind: dict[str, list[str]] = {}
    for name, kind in entities:
        by_kind.setdefault(kind, []).append(name)
    text = "\n".join(f"{kind}: {', '.join(names)}" for kind, names in by_kind.items())
    return Percept("working memory", text, news=True)


class Entities(Faculty):
    """The conversation itself shows them, so the model is told only when that has been summarised."""

    def __init__(self, bearings: Bearings, profiles: Profiles, layers: Layers, emit: Emit) -> None:
        self._bearings = bearings
        self._profiles = profiles
        self._layers = layers
        self._emit = emit
        self._step = 0
        self._lost = self._changed = False
        self._shown = Minded()

    def best(self, kind: EntityKind, request: str) -> str:
        """The first that the request names, else the latest in memory."""
        remembered = [(name, it.kind) for name, it in reversed(self._known.items())]
        return next((name for name, found in [*entities_in(request), *remembered] if found == kind), "")

    def follow(self, event: Event) -> None:
        match event:
            case StepStarted(step):
                self._step = step
                known = self._known
                for name in [n for n, it in known.items() if it.mentions < PINNED_AT and step - it.step > FADES_AFTER]:
                    del known[name]
                    self._changed = True
            case Heard(text):
                self._mention(entities_in(text))
            case ToolStarted(arguments={"path": str(path)}):
                self._mention([(path[:200].removeprefix("./"), "path")])
            case ToolStarted(arguments={"command": str(command)}):
                self._mention(entities_in(command.partition("<<")[0]))
            case ToolFinished(text=text, summary=summary) if summary.startswith(("exit", "running")):
                self._mention(entities_in(text, addresses_only=True))

    def forget(self) -> None:
        self._lost = True

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, NewConversation):
            self._lost = False
            self.reload()

    def perceive(self) -> Iterable[Percept]:
        if self._changed:
            self.reload()
        lost, self._lost = self._lost, False
        if lost and self._known and self._profiles.current.working_memory:
            yield reminder(self._ranked())

    def reload(self) -> None:
        self._changed = False
        now = Minded(tuple(f":{name}" if kind == "port" else name for name, kind in self._ranked()[:SHOWN]))
        if set(now.entities) != set(self._shown.entities):
            self._shown = now
            self._emit(now)

    @property
    def _known(self) -> dict[str, Entity]:
        """The latest mentioned last."""
        return self._bearings.state.entities if self._layers.on("entities") else {}

    def _ranked(self) -> list[tuple[str, EntityKind]]:
        """The pinned first, and then the latest."""
        ranked = sorted(self._known.items(), key=lambda it: it[1].mentions >= PINNED_AT)
        return [(name, it.kind) for name, it in reversed(ranked)]

    def _mention(self, found: Iterable[tuple[str, EntityKind]]) -> None:
        if not (named := list(dict(reversed(list(found))).items())[-MOST_AT_ONCE:]):
            return
        known = self._known
        for name, kind in named:
            was = known.pop(name, Entity(kind, 0, -1))
            known[name] = Entity(kind, was.mentions + (was.step != self._step), self._step)
        while len(known) > MOST:
            # Among the older half, so that a memory full of pinned ones still takes in what is new.
            del known[min(list(known)[: MOST // 2], key=lambda name: known[name].mentions >= PINNED_AT)]
        self._changed = True
        self._bearings.touch()
