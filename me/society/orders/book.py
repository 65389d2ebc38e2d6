"""An agent's orders on disk, and all that the operator can do to them. A running agent follows the files."""

import hashlib
import json
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.society.orders.entry import OPERATOR, Entry, announcement
from me.society.orders.order import Order
from me.society.orders.records import Grant, Grants, Logged, Status, Statuses, Watch
from me.store.agent import AgentDirectory
from me.store.document import Document, parse
from me.store.files import append_line, folder_lock, read_lines, write_atomically
from me.store.home import Home
from me.store.schemas import Finding, Inbox
from me.store.shapes import fits

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,25}")
NAMING = "Use up to 26 letters, digits and dashes."
MOST_ORDERS = 50
MOST_BYTES = 32 << 10
LOG_BYTES = 512 << 10


class Book:
    """Its methods block."""

    def __init__(self, home: Home, agent: AgentDirectory, workspace: Path) -> None:
        self.home, self.agent, self.workspace = home, agent, workspace
        self.folder = agent.path / "orders"
        self.statuses = Document(agent.path / "order_status.json", Statuses)
        self.grants = Document(home.workspace_folder(workspace) / "order_grants.json", Grants)
        self._log = agent.path / "order_log.jsonl"

    def entries(self) -> list[Entry]:
        paths = self._paths()
        if len(paths) > MOST_ORDERS:
            raise Problem(f"{self.folder} has over {MOST_ORDERS} orders, so none runs. Remove some.")
        return [self._read(path) for path in paths]

    def find(self, name: str) -> Entry:
        paths = {path.stem: path for path in self._paths()}
        if name not in paths:
            raise Problem(f"There is no order named {name!r}. There are: {', '.join(paths) or 'none'}.")
        return self._read(paths[name])

    def status(self, name: str) -> Status:
        return self.statuses.checked().orders.get(name) or Status()

    def change(self, name: str, change: Callable[[Status], object]) -> None:
        self.statuses.update(lambda it: change(it.orders.setdefault(name, Status())))

    def propose(self, name: str, order: Order, by: str) -> Entry:
        """It waits in the inbox, and does nothing until it is granted. Its author may replace it until then."""
        if not NAME.fullmatch(name):
            raise Problem(f"{name!r} cannot name an order. {NAMING}")
        fields = order.model_dump(mode="json", exclude_defaults=True)
        fields |= {"rules": [it.model_dump(exclude_defaults=True) for it in order.rules], "authority": order.authority}
        fields |= {"budget": order.budget.model_dump()} if order.authority != "report" else {}
        data = json.dumps(fields, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"
        if len(data) > MOST_BYTES:
            raise Problem(f"An order takes up to {MOST_BYTES >> 10} KB. Shorten it.")

        def claim(status: Status) -> None:
            status.proposed_by, status.announced = by, ""

        with folder_lock(self.folder):
            if (path := self.folder / f"{name}.json").exists():
                self._require_own(self.find(name), by)
            elif len(self._paths()) >= MOST_ORDERS:
                raise Problem(f"There are {MOST_ORDERS} orders already, the limit. Remove one first.")
            self._set_grant(name, None)
            self.change(name, claim)
            write_atomically(path, data)
        self.announce()
        return self.find(name)

    def withdraw(self, name: str, by: str) -> None:
        self._require_own(self.find(name), by)
        self.remove(name)

    def grant(self, entry: Entry) -> None:
        """Of the content that the operator was shown, whatever the file holds by now."""
        if not entry.order:
            raise Problem(entry.problem)
        if self.find(entry.name).digest != entry.digest:
            raise Problem(f"{entry.name} changed while you were reading it, and was not granted. Look at it again.")
        if entry.granted:
            return

        def begin(status: Status) -> None:
            status.announced, status.watch, status.paused, status.answered = entry.digest, Watch(), False, status.asked

        self.change(entry.name, begin)
        self._set_grant(entry.name, Grant(digest=entry.digest, when=time.time()))
        self.agent.inbox.update(lambda it: it.close(entry.name))

    def revoke(self, name: str) -> None:
        digest = self.find(name).digest
        self.change(name, lambda it: setattr(it, "announced", digest))
        self._set_grant(name, None)
        self.agent.inbox.update(lambda it: it.close(name))

    def remove(self, name: str) -> None:
        path = self.find(name).path
        self._set_grant(name, None)
        path.unlink(missing_ok=True)
        self.announce()

    def pause(self, name: str) -> None:
        self.require_granted(name)
        self._settle(name, paused=True, chosen="")

    def resume(self, name: str, option: int | None = None) -> None:
        options = self.require_granted(name).options
        if option is not None and not 1 <= option <= len(options):
            raise Problem(f"{name} offers no option {option}. `me orders show {name}` lists what it offers.")
        self._settle(name, paused=False, chosen=options[option - 1] if option else "")

    def ask_to_run(self, name: str) -> int:
        """Its status's `answered` reaches this number when the run has ended."""
        self.require_granted(name)
        self.change(name, lambda it: setattr(it, "asked", it.asked + 1))
        return self.status(name).asked

    def require_granted(self, name: str) -> Entry:
        if not (entry := self.find(name)).granted:
            raise Problem(entry.problem or f"{name} has no grant, so it does nothing. Try `me orders grant {name}`.")
        return entry

    def announce(self) -> list[Finding]:
        """Bring the inbox in line with the files, however they came or went. Gives what is new in it."""
        entries = self.entries()
        untold = [it for it in entries if it.status.announced != it.digest]
        news = [announcement(it) for it in untold if not it.granted]
        wanted = {(it.name, it.digest, "decision" if it.granted else "grant") for it in entries}
        wanted |= {(it.name, it.digest, "decision") for it in entries if it.status.watch.awaits is not None}
        moot = {
            it.id
            for it in self.agent.inbox.value.findings
            if it.waits and (it.order, it.digest, it.waits) not in wanted
        }
        # One that was never announced may be a proposal whose file is about to appear.
        gone = {name for name, it in self.statuses.value.orders.items() if it.announced} - {it.name for it in entries}

        def post(inbox: Inbox) -> None:
            inbox.findings = [it for it in inbox.findings if it.id not in moot]
            for finding in news:
                inbox.file(finding)

        def note(statuses: Statuses) -> None:
            for name in gone - {path.stem for path in self._paths()}:
                statuses.orders.pop(name, None)
            for entry in untold:
                statuses.orders.setdefault(entry.name, Status()).announced = entry.digest

        if news or moot:
            self.agent.inbox.update(post)
        if untold or gone:
            self.statuses.update(note)
        return news

    def log(self, name: str, when: float, level: int, text: str) -> None:
        if self._log.exists() and self._log.stat().st_size > LOG_BYTES:
            self._log.replace(self._log.with_suffix(".1.jsonl"))
        append_line(self._log, {"order": name, "when": when, "level": level, "text": text})

    def history(self, name: str) -> list[dict[str, Any]]:
        files = (self._log.with_suffix(".1.jsonl"), self._log)
        return [line for file in files for line in read_lines(file) if line.get("order") == name and fits(Logged, line)]

    def account(self, name: str) -> str:
        """What an order's commands change is booked to this, and so is no part of any request's undo."""
        return f"{self.agent.id}/orders/{name}"

    @property
    def _holder(self) -> str:
        return f"{self.agent.path.resolve()}:{self.agent.identity.value.agent_id}"

    def _paths(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("[!.]*.json") if path.is_file())

    def _read(self, path: Path) -> Entry:
        name, data, order, problem = path.stem, b"", None, ""
        try:
            with path.open("rb") as file:
                data = file.read(MOST_BYTES + 1)
            if len(data) > MOST_BYTES:
                raise Problem(f"{path} is over {MOST_BYTES >> 10} KB. Shorten it.")
            if not NAME.fullmatch(name):
                raise Problem(f"{path} needs another name. {NAMING}")
            order = parse(Order, data, path)
        except (Problem, OSError) as error:
            problem = str(error).replace("Value error, ", "")
        grant = self.grants.checked().agents.get(self._holder, {}).get(name)
        digest = hashlib.sha256(os.fsencode(self._holder) + data).hexdigest()
        return Entry(name, path, digest, order, problem, grant, self.status(name))

    def _set_grant(self, name: str, grant: Grant | None) -> None:
        def change(grants: Grants) -> None:
            own = grants.agents.setdefault(self._holder, {})
            own.pop(name, None)
            own.update({name: grant} if grant else {})

        if grant or name in self.grants.checked().agents.get(self._holder, {}):
            self.grants.update(change)

    def _settle(self, name: str, *, paused: bool, chosen: str) -> None:
        def change(status: Status) -> None:
            status.paused, status.watch.awaits, status.watch.chosen = paused, None, chosen

        self.change(name, change)
        self.agent.inbox.update(lambda it: it.close(name))

    @staticmethod
    def _require_own(entry: Entry, by: str) -> None:
        if by == OPERATOR:
            raise Problem(f"There is an order named {entry.name}. Remove it first, or edit {entry.path}")
        if entry.grant or entry.status.proposed_by != by:
            raise Problem(f"The order {entry.name} is the operator's to change or remove: {entry.path}")
