"""Learns what a server is, which models it has, and how much context each really gets."""

import asyncio
import functools
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2

from me.cortex.endpoint import Endpoint
from me.errors import Problem

LOOK_SECONDS = 3
LOAD_SECONDS = 300
ODD_ANSWER = (LookupError, TypeError, ValueError, AttributeError)


@dataclass(frozen=True)
class Server:
    kind: str | None = None
    """None for one that we do not know, such as a gateway to Claude."""
    models: dict[str, int | None] = field(default_factory=dict)
    """Each with the context that it is loaded with. The size that it was trained for says nothing."""


@functools.cache
def trusted_certificates() -> ssl.SSLContext:
    """Reading them takes 30 ms, which each client would spend anew."""
    return httpx2.create_ssl_context()


async def survey(endpoint: Endpoint) -> Server:
    headers = {"authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
    trust = await asyncio.to_thread(trusted_certificates)
    try:
        async with httpx2.AsyncClient(
            base_url=endpoint.url, headers=headers, timeout=LOOK_SECONDS, verify=trust
        ) as http:
            for recognise in (_llama_server, _ollama, _lm_studio, _any_server):
                with suppress(*ODD_ANSWER, httpx2.HTTPStatusError, httpx2.ReadTimeout):
                    return await recognise(http, endpoint.model)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Problem(
            f"Nothing answers at {endpoint.url} ({error or 'timed out'}). Start the server, or correct its address."
        ) from None
    return Server()


async def _get(http: httpx2.AsyncClient, path: str) -> Any:
    return (await http.get(path)).raise_for_status().json()


async def _llama_server(http: httpx2.AsyncClient, wanted: str | None) -> Server:
    context = (await _get(http, "/props"))["default_generation_settings"]["n_ctx"] or None
    names = [model["id"] for model in (await _get(http, "/v1/models"))["data"]]
    # It serves its one model under any name.
    return Server("llama-server", dict.fromkeys([*names, wanted] if wanted and context else names, context))


async def _ollama(http: httpx2.AsyncClient, wanted: str | None) -> Server:
    def short(name: str) -> str:
        return name if name == wanted else name.removesuffix(":latest")

    async def loaded() -> dict[str, int | None]:
        return {short(it["name"]): it.get("context_length") for it in (await _get(http, "/api/ps"))["models"]}

    running, tags = await asyncio.gather(loaded(), _get(http, "/api/tags"))
    installed = [short(it["name"]) for it in tags["models"]]
    if wanted in installed and wanted not in running:
        # Only a loaded model has a context size, and a request with no prompt loads it.
        await http.post("/api/generate", json={"model": wanted}, timeout=LOAD_SECONDS)
        running = await loaded()
    return Server("Ollama", running | {name: running.get(name) for name in installed})


async def _lm_studio(http: httpx2.AsyncClient, wanted: str | None) -> Server:
    chat = [it for it in (await _get(http, "/api/v0/models"))["data"] if it["type"] != "embeddings"]
    chat.sort(key=lambda it: it["state"] != "loaded")
    return Server("LM Studio", {it["id"]: it.get("loaded_context_length") for it in chat})


async def _any_server(http: httpx2.AsyncClient, wanted: str | None) -> Server:
    listed = (await _get(http, "/v1/models"))["data"]
    return Server(None, {it["id"]: it.get("max_model_len") or it.get("max_input_tokens") for it in listed})
