"""The way to the helper process that holds the indexes."""

from pathlib import Path
from typing import Any

from me.errors import Problem
from me.memory.schemas import Hit, Passage
from me.store.helper_client import Helper, HelperDown

FOLDER = "index"
ATTEMPTS = 4
"""One for a helper that was killed, one for each kind of damaged index, and one to succeed."""


class Index:
    """One agent's part of the helper. Each method of `helper.service.Service` is a request."""

    def __init__(self, home: Path, agent: Path) -> None:
        self._helper = Helper("me.memory.helper", home / FOLDER, ATTEMPTS)
        self._agent = agent

    async def search(self, query: str, limit: int, **more: object) -> tuple[list[Hit], str]:
        """The hits, and what kept the search from being whole, if anything did."""
        hits, caveat = await self.ask("search", query=query, limit=limit, **more)
        return [Hit(**hit) for hit in hits], caveat

    async def search_library(self, query: str, limit: int, **more: object) -> tuple[list[Passage], str]:
        found, caveat = await self.ask("search_library", query=query, limit=limit, **more)
        return [Passage(**passage) for passage in found], caveat

    async def similarities(self, query: str, texts: list[str]) -> list[float]:
        return list(await self.ask("similarities", query=query, texts=texts))

    async def ask(self, request: str, /, **arguments: object) -> Any:
        try:
            return await self._helper.ask(str(self._agent), request, arguments)
        except HelperDown as how:
            raise Problem(
                f"The memory index {how}. {self._helper.log} says why. Its folder is safe to delete."
            ) from None

    def close(self) -> None:
        self._helper.close()
