"""A model's tokens and its chat template."""

import ctypes
import re

import llama_cpp as llama

from me.cortex.local.checks import ANOTHER_MODEL
from me.errors import Problem


class Vocabulary:
    def __init__(self, model: "llama.llama_model_p", name: str) -> None:
        if not (template := llama.llama_model_chat_template(model, None)):
            raise Problem(f"{name} has no chat template, so it is not an instruct model. {ANOTHER_MODEL}")
        self.template: str = template.decode(errors="replace")
        self._vocab = llama.llama_model_get_vocab(model)
        self.size: int = llama.llama_vocab_n_tokens(self._vocab)
        self._start: int = llama.llama_vocab_bos(self._vocab)
        self.start_text, self.end_text = self._spelling(self._start), self._spelling(llama.llama_vocab_eos(self._vocab))

    def markers(self) -> list[str]:
        """The texts that would be read as special tokens. Of those that a model's maker added, only tags count."""
        found = []
        for token in range(self.size):
            kind = llama.llama_vocab_get_attr(self._vocab, token)
            if kind & (llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_UNKNOWN) or (
                kind & llama.LLAMA_TOKEN_ATTR_USER_DEFINED and re.fullmatch(r"<.+>|\[.+]", self._spelling(token))
            ):
                found.append(self._spelling(token))
        return [text for text in found if text]

    def encode(self, text: str) -> list[int]:
        """Special tokens are read as such. A template may or may not write the opening one."""
        data = text.encode(errors="replace")
        room = (llama.llama_token * (3 * len(data) + 8))()
        tokens: list[int] = room[: llama.llama_tokenize(self._vocab, data, len(data), room, len(room), False, True)]
        if llama.llama_vocab_get_add_bos(self._vocab) and tokens[:1] != [self._start]:
            tokens.insert(0, self._start)
        return tokens

    def decode(self, tokens: list[int]) -> str:
        room = ctypes.create_string_buffer(1024)
        sizes = (llama.llama_token_to_piece(self._vocab, token, room, len(room), 0, True) for token in tokens)
        return b"".join(room.raw[:size] for size in sizes).decode(
            errors="ignore"
        )  # the limit can fall inside a character

    def ends(self, token: int) -> bool:
        return bool(llama.llama_vocab_is_eog(self._vocab, token))

    def _spelling(self, token: int) -> str:
        return "" if token < 0 else str(llama.llama_vocab_get_text(self._vocab, token).decode(errors="replace"))
