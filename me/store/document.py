"""A typed JSON file that people and the runtime both edit."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from me.errors import Problem
from me.store.files import folder_lock, write_atomically

MAX_BYTES = 4 << 20


class Schema(BaseModel):
    """Keys that this version does not know are kept, so that saving never drops what a person wrote."""

    model_config = ConfigDict(extra="allow", defer_build=True)


S = TypeVar("S", bound=Schema)


def parse(schema: type[S], data: bytes, path: Path) -> S:
    """Read a file's bytes, or raise a Problem that gives the line and the cause."""
    if len(data) > MAX_BYTES:
        raise Problem(f"{path} is over {MAX_BYTES >> 20} MB. Shorten it.")
    try:
        return schema.model_validate(json.loads(data))
    except json.JSONDecodeError as error:
        raise Problem(f"{path}, line {error.lineno}: {error.msg}. Mend the JSON.") from None
    except ValidationError as error:
        first = error.errors()[0]
        at = 0
        for part in first["loc"]:
            at = max(data.find(f'"{part}"'.encode(), at), at)
        key, line = ".".join(map(str, first["loc"])) or "the file", data[:at].count(b"\n") + 1
        raise Problem(f"{path}, line {line}: {key}: {first['msg']}.") from None
    except (UnicodeDecodeError, RecursionError):
        raise Problem(f"{path} is not JSON text. Save it as UTF-8.") from None


def serialise(value: Schema) -> bytes:
    return json.dumps(value.model_dump(mode="json"), indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"


class Document(Generic[S]):
    """An invalid file is left as it is, `problem` says why, and the last good value stays in force."""

    def __init__(self, path: Path, schema: type[S], *, keeps_copy: bool = False) -> None:
        """With `keeps_copy`, the last good value also outlasts a restart: a typo must not lift a limit."""
        self.path = path
        self.schema = schema
        self.problem: str | None = None
        self.guard: Callable[[], AbstractContextManager[object]] = nullcontext
        """Surrounds each update by this process."""
        self._copy = path.with_name(f".{path.name}.good") if keeps_copy else None
        self._name = str(path)
        self._seen: tuple[int, ...] | None = None
        self._reading = threading.Lock()

    @cached_property
    def _value(self) -> S:
        """Until a file is read. Making it builds the schema's validator, which most commands never need."""
        return self.schema()

    @property
    def value(self) -> S:
        with self._reading:
            if (stamp := self._stamp()) != self._seen:
                self._seen, self.problem = stamp, None
                try:
                    if stamp:
                        self._value = self._adopt(parse(self.schema, data := self.path.read_bytes(), self.path))
                        self._keep(data)
                except Problem as problem:
                    self.problem = str(problem)
                    self._value = self._kept() or self._value
                except OSError as error:
                    self.problem = f"{self.path} cannot be read: {error.strerror}."
            return self._value

    def checked(self) -> S:
        """The value, for when a stale one will not do."""
        value = self.value
        if self.problem:
            raise Problem(self.problem)
        return value

    def update(self, change: Callable[[S], object]) -> None:
        """Blocks. Apply a change to what the file holds now."""
        with folder_lock(self.path.parent), self.guard():
            self._seen = None
            draft = self.checked().model_copy(deep=True)
            change(draft)
            write_atomically(self.path, serialise(draft))
            self.checked()

    def _adopt(self, saved: S) -> S:
        return saved

    def _keep(self, data: bytes) -> None:
        with suppress(OSError):
            if self._copy and not (self._copy.exists() and self._copy.read_bytes() == data):
                self._copy.write_bytes(data)

    def _kept(self) -> S | None:
        with suppress(OSError, Problem):
            return parse(self.schema, self._copy.read_bytes(), self._copy) if self._copy else None
        return None

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = os.stat(self._name)
        except OSError:
            return ()
        return (status.st_ino, status.st_size, status.st_ctime_ns)
