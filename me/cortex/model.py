"""A model as it will be used: its name, its dialect, its room and its price."""

import re
from dataclasses import dataclass, replace
from typing import Any

import genai_prices
from genai_prices.data import providers

from me.cortex.endpoint import ANTHROPIC_URL, DEFAULT_MODEL, Endpoint
from me.cortex.survey import Server, survey
from me.errors import Problem
from me.kernel.events import Asked, Choice, Emit, Notice
from me.kernel.operator import Operator
from me.store.document import Document
from me.store.schemas import Settings

# Claude can read more, but every step pays for all of it. `context_sizes` in the settings overrides this.
CLAUDE_CONTEXT = 200_000
SMALLEST_CONTEXT = 8_192
GUESSED_CONTEXT = 32_768
OUTPUT_ROOM = 16_384
MOST_OUTPUT = 32_000
NO_ADAPTIVE_THINKING = re.compile(r"claude-3|claude-\w+-4(?!-[6-9]\b)")
THINKS_UNASKED = re.compile(r"claude-[a-z]+-(?:[5-9]|\d\d)\b")
THINKING_CAN_BE_OFF = re.compile(r"claude-haiku-5-5\b")
"""Current Opus and Sonnet models refuse a request that says so."""
THINKING_ROOM = 4_096
SHORT_ANSWER = 1_000

providers[:] = [it for it in providers if it.id == "anthropic"]  # the others' prices would take 6 MB


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """Cached ones included."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Model:
    name: str
    claude: bool
    context_size: int

    @property
    def input_room(self) -> int:
        """The most that a request may hold and still leave room for a reply."""
        return self.context_size - (OUTPUT_ROOM if self.context_size >= 2 * OUTPUT_ROOM else self.context_size // 4)

    def output_room(self, input_tokens: int) -> int:
        return min(self.context_size - min(input_tokens, self.input_room), MOST_OUTPUT)

    def parameters(self, input_tokens: int) -> dict[str, Any]:
        """For a step of a conversation."""
        parameters: dict[str, Any] = {"model": self.name, "max_tokens": self.output_room(input_tokens), "stream": True}
        if self.claude:
            parameters["cache_control"] = {"type": "ephemeral"}
            if not NO_ADAPTIVE_THINKING.search(self.name):
                parameters["thinking"] = {"type": "adaptive", "display": "summarized"}
        return parameters

    def question(self, system: str, text: str, answer_tokens: int) -> dict[str, Any]:
        """A request that stands alone. Thinking counts towards max_tokens, and could use all of a short answer's."""
        request = {"model": self.name, "max_tokens": answer_tokens, "stream": True}
        if self.claude and THINKING_CAN_BE_OFF.search(self.name):
            request["thinking"] = {"type": "disabled"}
        elif self.claude and THINKS_UNASKED.search(self.name):
            request["max_tokens"] = answer_tokens + THINKING_ROOM
            if answer_tokens < SHORT_ANSWER:
                request["output_config"] = {"effort": "low"}
        return request | ({"system": system} if system else {}) | {"messages": [{"role": "user", "content": text}]}

    def price(self, usage: Usage) -> float | None:
        if not self.claude:
            return None
        try:
            price = genai_prices.calc_price(genai_prices.Usage(**vars(usage)), self.name, provider_id="anthropic")
        except LookupError:
            return None
        return float(price.total_price)


async def meet_model(endpoint: Endpoint, settings: Document[Settings], operator: Operator, emit: Emit) -> Model:
    server = Server() if endpoint.url == ANTHROPIC_URL else await survey(endpoint)
    name = endpoint.model or pick_model(server, endpoint)
    if server.kind and name not in server.models:
        raise Problem(f"{server.kind} has no model named {name}. Give --model one of: {', '.join(server.models)}.")
    if server.kind and not endpoint.model and server.models[name] is None:
        server = await survey(replace(endpoint, model=name))
    named_claude = server.kind is None and "claude" in name
    chosen, learned = settings.value.context_sizes.get(name), server.models.get(name)
    if named_claude:
        size = chosen or CLAUDE_CONTEXT
    else:
        size = min(filter(None, (chosen, learned)), default=0) or await _ask_size(name, settings, operator, emit)
    if size < SMALLEST_CONTEXT:
        raise Problem(
            f"{name} has {size:,} tokens of context, and an agent needs at least {SMALLEST_CONTEXT:,}. Raise it with "
            "-c for llama-server, OLLAMA_CONTEXT_LENGTH for Ollama, or the load settings in LM Studio."
        )
    return Model(name, named_claude and bool(endpoint.api_key or endpoint.model), size)


def pick_model(server: Server, endpoint: Endpoint) -> str:
    if server.kind and not server.models:
        raise Problem(f"{server.kind} at {endpoint.url} has no model yet. Download or load one there.")
    if server.models and not any("claude" in name for name in server.models):
        return next(iter(server.models))
    return DEFAULT_MODEL


async def _ask_size(name: str, settings: Document[Settings], operator: Operator, emit: Emit) -> int:
    sizes = [SMALLEST_CONTEXT << doublings for doublings in range(6)]
    answer = await operator.ask(
        Asked(
            id="",
            title=f"How much context does the server give {name}?",
            choices=tuple(Choice(str(n), str(size), f"{size // 1024}k") for n, size in enumerate(sizes, 1)),
            facts=(("why", "The server does not say, and some cut a longer prompt without a word."),),
        )
    )
    if answer is None:
        remedy = f'Put "context_sizes": {{"{name}": TOKENS}} in {settings.path}.'
        emit(Notice("model", f"The context size is unknown; assuming {GUESSED_CONTEXT:,} tokens. {remedy}", "warning"))
        return GUESSED_CONTEXT
    size = int(answer.choice)
    settings.update(lambda it: it.context_sizes.update({name: size}))
    return size
