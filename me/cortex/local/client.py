"""Text from a GGUF model, by way of the helper process that a home's agents share."""

import base64
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from me.cortex.local.checks import ANOTHER_MODEL, runtime_installed
from me.errors import Problem
from me.store.helper_client import Helper, HelperDown
from me.text import clip

FOLDER = "local"
ATTEMPTS = 2
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 15.0, 600.0
MOST_CHARACTERS = 100_000
"""Far more than the context holds, so cutting here only saves work."""
CONTEXT = 4096
"""The most tokens of one request, its answer included."""


@dataclass(frozen=True)
class Request:
    slot: str
    system: str
    user: str
    max_tokens: int
    temperature: float


@dataclass(frozen=True)
class Generated:
    text: str
    input_tokens: int
    """The whole prompt, of which `cached_tokens` did not have to be read."""
    cached_tokens: int
    output_tokens: int
    seconds: float
    device: str
    tokens_a_second: float
    """What the whole batch has lately written, over the time that it was busy."""


class LocalModel:
    def __init__(self, home: Path, model: Path) -> None:
        self._model = model.expanduser().absolute()
        self._helper = Helper("me.cortex.local.helper", home / FOLDER, ATTEMPTS)
        self._name = secrets.token_hex(4)
        """Keeps two agents' slots apart."""
        self._crash = ""
        self._pause = FIRST_PAUSE_SECONDS
        self._paused_until = 0.0

    async def generate(
        self, slot: str, system: str, user: str, *, max_tokens: int, temperature: float = 0.0
    ) -> Generated:
        """Calls that overlap are decoded together. `slot` names the prefix cache. Cancelling ends the decoding."""
        system, user = clip(system, MOST_CHARACTERS), clip(user, MOST_CHARACTERS)
        request = Request(f"{self._name}/{slot}", system, user, max_tokens, temperature)
        return Generated(**await self._ask(vars(request)))

    async def hidden_states(self, text: str) -> list[bytes]:
        """For each layer, the mean state over the text's first tokens, as 32-bit floats."""
        return [base64.b64decode(layer) for layer in await self._ask(text[:MOST_CHARACTERS])]

    def close(self) -> None:
        self._helper.close()

    async def _ask(self, request: object) -> Any:
        if not runtime_installed():
            raise Problem("Local models need llama-cpp-python, which is not installed. Run `me model setup`.")
        if time.monotonic() < self._paused_until:
            raise Problem(self._crash)
        try:
            answer = await self._helper.ask(str(self._model), request)
        except HelperDown as how:
            self._back_off(how)
            raise Problem(self._crash) from None
        except OSError as error:
            raise Problem(f"The local model's process cannot start: {error}. Check ME_HOME and its disk.") from None
        self._pause = FIRST_PAUSE_SECONDS
        return answer

    def _back_off(self, how: HelperDown) -> None:
        """One crash fails every request in the batch, and counts once."""
        if time.monotonic() >= self._paused_until:
            self._crash = (
                f"The process that runs {self._model.name} {how}: the file may be damaged, or memory short. "
                f"{self._helper.log} may say more. It is left alone for {self._pause:.0f} s. {ANOTHER_MODEL}"
            )
            self._paused_until = time.monotonic() + self._pause
            self._pause = min(self._pause * 2, LONGEST_PAUSE_SECONDS)
