"""A damaged index is thrown away and the helper ends. Its clients start another, which rebuilds from the files."""

import os
import shutil
import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

SHELVES = "shelves"


def discard(folder: Path) -> NoReturn:
    traceback.print_exc()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


@contextmanager
def healing(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            discard(folder / SHELVES)
        raise
