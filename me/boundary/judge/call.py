"""One start of a known program, as its handlers see it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from me.boundary.judge.arguments import Arguments
from me.boundary.judge.knowledge import EFFECTS, Program
from me.boundary.judge.text import UNKNOWN

if TYPE_CHECKING:
    from me.boundary.judge.walk import Shell, Stdin

_URL_HOST = re.compile(r"(?:[\w+:]+://)?(?:[^/?#\\]*@)?(\[[^\]]*\]|[^/:?#]*)")
_LOCAL_HOST = re.compile(r"|localhost|[\w.-]+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]")
_SUBCOMMAND = re.compile(rf"[a-zA-Z][\w:-]*|{UNKNOWN}")
_PRODUCTION = re.compile(r"(^|[._:-])(prod|production|staging|live)($|[._:-])", re.I)
_ENVIRONMENT_VARIABLE = re.compile(r"(.*_)?(ENV|ENVIRONMENT|STAGE|SETTINGS_MODULE)")
_HOST_VARIABLES = ("DATABASE_URL", "DB_URL", "DB_HOST", "PGHOST", "MYSQL_HOST")


def host_of(address: str) -> str:
    """The host of a URL, with or without its scheme."""
    found = _URL_HOST.match(address)
    return found[1].lower() if found else address


def is_local(host: str) -> bool:
    return bool(_LOCAL_HOST.fullmatch(host))


@dataclass
class Call:
    shell: Shell
    program: Program
    words: list[str]
    args: Arguments
    stdin: Stdin

    @property
    def name(self) -> str:
        return self.program.name

    @property
    def subcommands(self) -> list[str]:
        return list(takewhile(_SUBCOMMAND.fullmatch, self.args.operands[:4]))

    def does(self, effect: str, names: list[str], scope: str = "", can_last: bool = True) -> None:
        """Record one of the knowledge's effects. `names` and `scope` narrow its rule."""
        title = " ".join([self.name, *names])
        if effect in ("code", "task", "migrate"):
            self.shell.report.unknown.append(self.name)
        if effect == "system":  # where it writes is not known, so no narrower grant would let it work
            self.shell.report.needs.add("privilege")
        rule = ".".join([self.name, *(name.lstrip("-") or "files" for name in names)]) + (f":{scope}" if scope else "")
        reason = f"{title} {EFFECTS[effect].says}" + (f" ({scope})." if scope else ".")
        self.shell.report.add(EFFECTS[effect].tier, rule, reason, can_last)

    def read(self, *words: str) -> None:
        for word in words:
            self.shell.disk.read(word, self.shell.cwd)

    def write(self, *words: str, content: str | None = None) -> None:
        for word in words:
            if word != "-":
                self.shell.disk.write(word, self.shell.cwd, content)

    def delete(self, *words: str) -> None:
        for word in words:
            self.shell.disk.delete(word, self.shell.cwd)

    def resolve(self, word: str, follow: bool = True) -> str | None:
        return self.shell.disk.resolve(word, self.shell.cwd, follow)

    def run(self, text: str) -> str:
        return self.shell.fork().run_text(text)

    def distant_server(self) -> str:
        """The other machine that a database program would talk to, if its arguments or variables name one."""
        named = [*self.args.select(self.program.host), *re.findall(r"\bhost=(\S+)", " ".join(self.words))]
        named += [word[word.index("://") + 3 :] for word in self.words if re.match(r"[\w+:=-]+://", word)]
        named += [word for word in self.args.operands[:1] if word.startswith(UNKNOWN)]
        named = named or [self.shell.variables.get(name, "") for name in _HOST_VARIABLES]
        return next((host for host in map(host_of, named) if not is_local(host)), "")

    def production_name(self) -> str:
        settings = [value for name, value in self.shell.variables.items() if _ENVIRONMENT_VARIABLE.fullmatch(name)]
        words = [word.rpartition("=")[2] for word in self.words]
        return next((word for word in settings + words if _PRODUCTION.search(word)), "")
