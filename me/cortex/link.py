"""The connection to the chosen model, made on first need, and the count of what went through it."""

import asyncio
import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from me.cortex.endpoint import DEFAULT_MODEL, Endpoint
from me.kernel.events import Emit, Metered
from me.kernel.operator import Operator
from me.store.document import Document
from me.store.schemas import Settings

if TYPE_CHECKING:
    from me.cortex.client import Client
    from me.cortex.model import Model
    from me.cortex.stream import Draft


def load_libraries() -> None:
    """The SDK and the price list are slow to import, so that happens on a thread, after the first paint."""
    models = importlib.import_module("me.cortex.model")  # first, so that the SDK reuses the memory that it frees
    models.Model(DEFAULT_MODEL, claude=True, context_size=0).price(models.Usage())
    importlib.import_module("me.cortex.client")


class Link:
    def __init__(
        self, choose: Callable[[], Endpoint], settings: Document[Settings], operator: Operator, emit: Emit
    ) -> None:
        self.cost = 0.0
        self.listeners: list[Callable[[dict[str, Any]], None]] = []
        """Hear each request of the conversation."""
        self._choose = choose
        self._settings = settings
        self._operator = operator
        self._emit = emit
        self._connected: tuple[Endpoint, Client, Model] | None = None
        self._input_tokens = self._output_tokens = 0
        self._priced = False
        self._metered = "", 0, 1
        self._connecting = asyncio.Lock()

    async def warm_up(self) -> None:
        await asyncio.to_thread(load_libraries)

    @property
    def endpoint(self) -> Endpoint:
        return self._choose()

    @property
    def met(self) -> "Model | None":
        """The model, if its server has been asked already."""
        return self._connected[2] if self._connected and self._connected[0] == self._choose() else None

    async def model(self) -> "Model":
        return (await self._connect())[2]

    async def client(self) -> "Client":
        return (await self._connect())[1]

    async def ask(self, request: dict[str, Any], *, aloud: bool = True) -> "Draft":
        for listener in self.listeners if aloud else ():
            listener(request)
        _, client, model = await self._connect()
        draft = await client.ask(request, aloud=aloud)
        usage = draft.usage
        self._input_tokens += usage.input_tokens
        self._output_tokens += usage.output_tokens
        if (price := model.price(usage)) is not None:
            self.cost += price
            self._priced = True
        return draft

    def charge(self, cost: float) -> None:
        """For what was spent beside the conversation: by daemons, children and other models."""
        if cost:
            self.cost += cost
            self._priced = True
            self._show()

    def meter(self, model: "Model", context_used: int) -> None:
        self._metered = model.name, context_used, model.context_size
        self._show()

    def _show(self) -> None:
        cost = round(self.cost, 6) if self._priced else None
        self._emit(Metered(*self._metered, self._input_tokens, self._output_tokens, cost))

    async def _connect(self) -> "tuple[Endpoint, Client, Model]":
        """Connects again whenever the operator's choice has changed."""
        async with self._connecting:
            endpoint = self._choose()
            if self._connected is None or self._connected[0] != endpoint:
                await self.close()
                await self.warm_up()
                from me.cortex.client import Client
                from me.cortex.model import meet_model

                model = await meet_model(endpoint, self._settings, self._operator, self._emit)
                self._connected = endpoint, await asyncio.to_thread(Client, endpoint, self._emit), model
                self._metered = model.name, self._metered[1], model.context_size
            return self._connected

    async def close(self) -> None:
        if connected := self._connected:
            self._connected = None
            await connected[1].close()
