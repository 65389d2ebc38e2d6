"""`me library`"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from me.app.commands.memory import access_to, limit_flag
from me.app.flags import agent_flag, agent_folder, aside, json_flag, reports_problems
from me.errors import Problem
from me.text import counted, visible


@click.group()
def library() -> None:
    """Give the agent documents to look things up in."""


@library.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--collection", metavar="NAME", help="By default, a document found in a folder takes its folder's name.")
@agent_flag
@reports_problems
def add(paths: tuple[Path, ...], collection: str | None, agent: str | None) -> None:
    """Add PDF, EPUB, HTML, Markdown and text files, or folders of them. Run it again to resume.

    The status is 1 if a file could not be read. The others are added all the same.
    """
    from me.memory.library import books

    def documents(path: Path) -> Iterator[tuple[Path, str]]:
        if not path.is_dir():
            yield path, books.DEFAULT_COLLECTION
        for found in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in found.relative_to(path).parts)
            if found.suffix.lower() in books.FORMATS and not hidden and not found.is_dir():
                if found.resolve().is_relative_to(path):
                    yield found, found.parent.name
                else:  # a cloned folder could point at a private file
                    aside(f"Left out {found}: it is a link out of the folder. Name it to add it.")

    found = [document for path in paths for document in documents(path)]
    if not found:
        raise Problem(f"There is no document there. The library reads {', '.join(books.FORMATS)}.")
    access = access_to(agent, create=True)
    censor, added = access.censor(), []

    async def add_all() -> None:
        for number, (path, folder) in enumerate(found, 1):
            try:
                book, new = await books.add(access.layout, path, collection or folder, censor)
            except (Problem, OSError) as problem:
                aside(f"[{number}/{len(found)}] {problem}")
            else:
                added.append(new)
                elsewhere = f" (in {book.collection}; remove it first to move it)" * (
                    collection not in (None, book.collection)
                )
                aside(f"[{number}/{len(found)}] {'added' if new else 'already there'}: {book.title}{elsewhere}")
        await access.embed("library")

    access.run(add_all())
    unread = len(found) - len(added)
    click.echo(f"Added {counted(sum(added), 'book')}; {added.count(False)} already there, {unread} not read.")
    sys.exit(bool(unread))


@library.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--collection", default="", metavar="NAME", help="Search only this one.")
@limit_flag
@json_flag
@agent_flag
@reports_problems
def search(query: tuple[str, ...], collection: str, limit: int, as_json: bool, agent: str | None) -> None:
    """Find passages, each with its book and page."""
    from me.app.console.memory_access import SEARCH_WAITS_SECONDS
    from me.memory.library import books
    from me.memory.schemas import Passage

    access = access_to(agent)
    collection = books.collection_named(access.layout, collection)

    async def answer() -> None:
        found: list[Passage] = []
        if access.layout.catalogue.checked().books:
            await access.embed("library", at_most=SEARCH_WAITS_SECONDS)
            found, caveat = await access.index.search_library(" ".join(query), limit, collection=collection)
            access.mention(caveat)
        text = "\n\n".join(f"{it.score:.2f}  {it.citation}\n{it.text}" for it in found) or "Nothing matches."
        click.echo(json.dumps([vars(it) for it in found]) if as_json else visible(text))

    access.run(answer())


@library.command("list")
@json_flag
@agent_flag
@reports_problems
def list_(as_json: bool, agent: str | None) -> None:
    """List the books."""
    from me.memory.layout import Layout

    found = Layout(agent_folder(agent)).catalogue.checked().books
    text = "\n".join(map(str, found)) or "The library is empty. `me library add FOLDER` fills it."
    click.echo(json.dumps([book.model_dump() for book in found]) if as_json else visible(text))


@library.command()
@click.argument("book")
@agent_flag
@reports_problems
def remove(book: str, agent: str | None) -> None:
    """Take out the book with this id or title. The document that it came from is left alone."""
    from me.memory.library import books

    access = access_to(agent)
    gone = books.remove(access.layout, book)
    access.run(access.index.ask("progress", parts=["library"]))
    click.echo(visible(f"Removed {gone.title}."))
