"""Adding and removing books. A book's text is kept in the agent's directory, so the document may go."""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from me.errors import Problem
from me.memory.layout import Layout
from me.memory.schemas import Book, Catalogue
from me.store.files import encode_json, private_folder, write_atomically
from me.store.spawning import plain_environment, python
from me.text import one_line

FORMATS = {
    ".pdf": "pdf",
    ".epub": "epub",
    ".md": "markdown",
    ".markdown": "markdown",
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".txt", ".text", ".rst"), "text"),
}
MAX_BYTES, READING_SECONDS = 1 << 30, 300
DEFAULT_COLLECTION = "general"


async def add(layout: Layout, path: Path, collection: str, censor: Callable[[str], str]) -> tuple[Book, bool]:
    """The book, and whether it is new. It takes the place of an earlier version of the same file."""
    if path.suffix.lower() not in FORMATS:
        raise Problem(f"{path} was not added: the library reads {', '.join(FORMATS)}.")
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise Problem(f"{path} was not added: it is not a file of up to 1 GB.")
    book_id = await asyncio.to_thread(_digest, path)
    known = next((book for book in layout.catalogue.checked().books if book.id == book_id), None)
    if known and layout.book(book_id).exists():
        return known, False
    heading, *pages = await _read(path)

    def keep() -> Book:
        title, unit = json.loads(heading)
        book = Book(
            id=book_id,
            title=one_line(censor(title), 120) or path.stem,
            collection=one_line(collection, 60) or DEFAULT_COLLECTION,
            source=str(path),
            pages=len(pages),
            unit=unit,
        )
        lines = (encode_json({"page": n, "text": censor(json.loads(page))}) + b"\n" for n, page in enumerate(pages, 1))
        private_folder(layout.book(book_id).parent)
        write_atomically(layout.book(book_id), b"".join(lines))
        _change(layout, lambda it: it.id == book_id or it.source == book.source, book)
        return book

    return await asyncio.to_thread(keep), True


def named(layout: Layout, name: str) -> Book:
    books = layout.catalogue.checked().books
    found = [book for book in books if name.casefold() in (book.id, book.title.casefold())]
    if len(found) != 1:
        how_many = f"{len(found)} books go" if found else "No book goes"
        raise Problem(f"{how_many} by {name!r}. Give an id from library_list or `me library list`.")
    return found[0]


def remove(layout: Layout, name: str) -> Book:
    book = named(layout, name)
    _change(layout, lambda it: it.id == book.id, None)
    return book


def collections(layout: Layout) -> Counter[str]:
    return Counter(book.collection for book in layout.catalogue.value.books)


def collection_named(layout: Layout, name: str) -> str:
    known = collections(layout)
    found = name if name in known else next((it for it in known if it.casefold() == name.casefold()), "")
    if name and not found:
        raise Problem(f"There is no collection {name!r}. There are: {', '.join(known) or 'none'}.")
    return found


def _change(layout: Layout, goes: Callable[[Book], bool], new: Book | None) -> None:
    gone: set[str] = set()

    def change(catalogue: Catalogue) -> None:
        gone.update(book.id for book in catalogue.books if goes(book) and not (new and book.id == new.id))
        catalogue.books = [book for book in catalogue.books if not goes(book)] + ([new] if new else [])

    layout.catalogue.update(change)
    for book_id in gone:
        layout.book(book_id).unlink(missing_ok=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


async def _read(path: Path) -> list[bytes]:
    command = [*python("me.memory.library.readers"), FORMATS[path.suffix.lower()], str(path)]
    pipe = asyncio.subprocess.PIPE
    reader = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe, cwd="/", env=plain_environment())
    try:
        output, complaint = await asyncio.wait_for(reader.communicate(), READING_SECONDS)
    except TimeoutError:
        raise Problem(f"{path} was not added: reading it took over five minutes.") from None
    finally:
        with suppress(ProcessLookupError):
            reader.kill()
        await reader.wait()
    if reader.returncode:
        raise Problem(
            f"{path} was not added: {one_line(complaint.decode(errors='replace'), 300) or 'its reader crashed'}."
        )
    return output.splitlines()
