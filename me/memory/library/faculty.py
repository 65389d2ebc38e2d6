"""The library's tools, and its line in the perception."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Action, Discards, ReadsFile, Result
from me.kernel.faculty import Faculty, Percept
from me.kernel.tools import Tool
from me.memory.client import Index
from me.memory.faculty import in_time
from me.memory.layout import Layout
from me.memory.library import books
from me.memory.recollection import PATIENCE_SECONDS
from me.text import clip, counted, one_line

EMPTY = "The library is empty. library_add adds a document."


class Library(Faculty):
    def __init__(self, layout: Layout, index: Index, workspace: Path, censor: Callable[[str], str]) -> None:
        self._layout, self._index, self._workspace, self._censor = layout, index, workspace, censor
        self._tools = (
            Tool(self.library_add),
            Tool(self.library_search),
            Tool(self.library_list),
            Tool(self.library_collections),
            Tool(self.library_remove),
        )

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def perceive(self) -> Iterable[Percept]:
        yield Percept("library", one_line(self._collections(), 200))

    async def library_add(self, path: str, collection: str = books.DEFAULT_COLLECTION) -> Action:
        """Add a PDF, EPUB, HTML, Markdown or text document to your library, to search it later."""
        target = (self._workspace / Path(path).expanduser()).resolve()

        async def add() -> Result:
            if target.resolve() != target:
                raise Problem(f"{path} became a link meanwhile. Add it again.")
            book, new = await books.add(self._layout, target, collection, self._censor)
            await self._catch_up()
            return Result(f"{'Added' if new else 'Already there'}: {book}", summary="added")

        return Action(ReadsFile(target), add)

    async def library_search(
        self, query: str, collection: str = "", limit: Annotated[int, Field(ge=1, le=20)] = 5
    ) -> Result:
        """Find passages in your library's books and documents. Each comes with its book and page, to cite."""
        if not self._collections():
            return Result(EMPTY, summary="empty")
        collection = books.collection_named(self._layout, collection)
        async with in_time():
            found, caveat = await self._index.search_library(
                query, limit, collection=collection, patience=PATIENCE_SECONDS
            )
        lines = [f"[{it.citation}]\n{it.text}" for it in found] or ["Nothing matches."]
        return Result("\n\n".join([*lines, caveat]).strip(), summary=counted(len(found), "passage"))

    async def library_list(self, collection: str = "") -> Result:
        """List the books of your library, or of one collection."""
        collection = books.collection_named(self._layout, collection)
        listed = [str(it) for it in self._layout.catalogue.checked().books if collection in ("", it.collection)]
        return Result(clip("\n".join(listed), 20_000) or EMPTY, summary=counted(len(listed), "book"))

    async def library_collections(self) -> Result:
        """List your library's collections, with the number of books in each."""
        return Result(self._collections() or EMPTY, summary="listed")

    async def library_remove(self, book: Annotated[str, Field(description="Its id or title")]) -> Action:
        """Take a book out of your library. The document that it came from is left alone."""
        found = books.named(self._layout, book)

        async def remove() -> Result:
            await asyncio.to_thread(books.remove, self._layout, found.id)
            await self._catch_up()
            return Result(f"Removed {found.title}.", summary="removed")

        return Action(Discards("book", str(found), for_good=not Path(found.source).exists()), remove)

    def _collections(self) -> str:
        return ", ".join(f"{name} ({counted(n, 'book')})" for name, n in books.collections(self._layout).most_common())

    async def _catch_up(self) -> None:
        with suppress(Problem):  # the files have changed, and the next search tells of an index that cannot follow
            async with in_time():
                await self._index.ask("progress", parts=["library"])
