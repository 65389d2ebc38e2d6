"""From a request to the prompt's tokens, and from the model's tokens to an answer."""

import re
from typing import Any

from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from me.cortex.local.checks import ANOTHER_MODEL
from me.cortex.local.helper.vocabulary import Vocabulary
from me.errors import Problem
from me.text import clip

THOUGHTS = re.compile(r"\A\s*(?:<think>.*?(?:</think>|\Z)|\[THINK].*?(?:\[/THINK]|\Z))", re.DOTALL)
ZERO_WIDTH_SPACE = "\u200b"
SHORTEST_CUT = 200
"""Characters of each message that are always kept."""


class Chat:
    def __init__(self, vocabulary: Vocabulary, name: str) -> None:
        self._vocabulary = vocabulary
        markers = vocabulary.markers()
        initials = "|".join({re.escape(marker[0]) for marker in markers})
        self._marker_start = re.compile(f"(?={initials})(?={'|'.join(map(re.escape, markers)) or '(?!)'}).", re.DOTALL)
        try:
            self._template = Jinja2ChatFormatter(vocabulary.template, vocabulary.end_text, vocabulary.start_text)
            self._render(user="Hello")
        except Exception as error:  # a template is a program, and can raise anything
            raise Problem(f"The chat template of {name} does not work: {error}. {ANOTHER_MODEL}") from None
        try:
            self._has_system_role = "Be terse" in self._render(system="Be terse", user="Hello")
        except Exception:
            self._has_system_role = False

    def prompt(self, system: str, user: str, most: int) -> list[int]:
        """What does not fit is cut from the middle of `user`, and only then from `system`."""
        system_size, user_size = len(system), len(user)
        while len(tokens := self._encode(clip(system, system_size), clip(user, user_size))) > most:
            excess = 1 - 0.98 * most / len(tokens)
            cut = max(int((system_size + user_size) * excess), 1)
            if user_size > SHORTEST_CUT:
                user_size = max(user_size - cut, user_size // 2, SHORTEST_CUT)
            elif system_size > SHORTEST_CUT:
                system_size = max(system_size - cut, SHORTEST_CUT)
            else:
                raise Problem(f"The local model's context is too small for any prompt. {ANOTHER_MODEL}")
        return tokens

    def answer(self, tokens: list[int]) -> str:
        return THOUGHTS.sub("", self._vocabulary.decode(tokens)).strip()

    def _encode(self, system: str, user: str) -> list[int]:
        """Markers are broken, and the whole is tokenised at once, so that other text reads as it did in training."""
        system, user = (self._marker_start.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text) for text in (system, user))
        if system and self._has_system_role:
            return self._vocabulary.encode(self._render(system=system, user=user))
        return self._vocabulary.encode(self._render(user=f"{system}\n\n{user}" if system else user))

    def _render(self, **by_role: str) -> str:
        messages: list[Any] = [{"role": role, "content": text} for role, text in by_role.items()]
        text: str = self._template(messages=messages, enable_thinking=False).prompt
        return f"{text}\n</think>\n\n" if text.rstrip().endswith("<think>") else text
