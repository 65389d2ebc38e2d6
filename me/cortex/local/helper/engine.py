"""llama.cpp: a model, and a context in which several sequences share one pool of cache cells."""

import re
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from me.cortex.local.checks import ANOTHER_MODEL
from me.cortex.local.client import CONTEXT
from me.cortex.local.helper import device
from me.cortex.local.helper.vocabulary import Vocabulary
from me.errors import Problem

SEQUENCES = 16
CELLS = 16384
CPU_STEP, GPU_STEP = 256, 2048
"""Tokens in one decode. Requests join, leave and are cancelled between two of them."""
LOG_WARNING, LOG_ERROR = 3, 4

Logits = NDArray[np.float32]
errors: deque[str] = deque(maxlen=8)


def note(level: int, text: bytes, _: object) -> None:
    if level in (LOG_WARNING, LOG_ERROR):
        print(line := text.decode(errors="replace").strip(), file=sys.stderr)
        if level == LOG_ERROR:
            errors.append(line)


LOGGER = llama.llama_log_callback(note)


class Piece(NamedTuple):
    """Tokens that continue a sequence."""

    sequence: int
    position: int
    tokens: list[int]
    wants_logits: bool


class Engine:
    def __init__(self, path: Path) -> None:
        llama.llama_log_set(LOGGER, None)
        errors.clear()
        self.name = path.name
        self.device = device.describe()
        self.step_tokens = GPU_STEP if device.gpus() else CPU_STEP
        with ExitStack() as owned:
            weights = llama.llama_model_default_params()
            weights.n_gpu_layers = 999
            if not (model := llama.llama_model_load_from_file(bytes(path), weights)):
                raise self._failure("cannot be loaded")
            owned.callback(llama.llama_model_free, model)
            self.vocabulary = Vocabulary(model, self.name)
            if not (context := llama.llama_init_from_model(model, self._context_parameters())):
                raise self._failure("cannot be set up")
            owned.callback(llama.llama_free, context)
            self._batch = llama.llama_batch_init(self.step_tokens, 0, 1)
            owned.callback(llama.llama_batch_free, self._batch)
            self.close = owned.pop_all().close
        self.context_tokens: int = min(CONTEXT, llama.llama_model_n_ctx_train(model) or CONTEXT)
        self._window: int = llama.llama_model_n_swa(model)
        self.shares = not (llama.llama_model_is_recurrent(model) or llama.llama_model_is_hybrid(model))
        """Whether a sequence can take over a part of another."""
        self.model = model
        self._context = context
        self._memory = llama.llama_get_memory(context)

    def decode(self, pieces: Sequence[Piece]) -> dict[int, Logits]:
        """The logits after each piece that wants them, by sequence. The next call overwrites them."""
        batch, rows, row = self._batch, {}, 0
        tokens, positions, counts, sequences, wanted = (
            batch.token,
            batch.pos,
            batch.n_seq_id,
            batch.seq_id,
            batch.logits,
        )
        for piece in pieces:
            for position, token in enumerate(piece.tokens, piece.position):
                tokens[row], positions[row], counts[row], wanted[row] = token, position, 1, False
                sequences[row][0] = piece.sequence
                row += 1
            if piece.wants_logits:
                wanted[row - 1], rows[piece.sequence] = True, row - 1
        batch.n_tokens = row
        errors.clear()
        if llama.llama_decode(self._context, batch):
            raise self._failure("failed to decode")
        return {
            sequence: np.ctypeslib.as_array(llama.llama_get_logits_ith(self._context, row), (self.vocabulary.size,))
            for sequence, row in rows.items()
        }

    def can_resume(self, sequence: int, position: int) -> bool:
        """A recurrent state holds only its last position, and a sliding window forgets what lies behind it."""
        oldest: int = llama.llama_memory_seq_pos_min(self._memory, sequence)
        return 0 <= oldest <= (max(position - self._window, 0) if self._window else 0)

    def trim(self, sequence: int, keep: int) -> int:
        """Forget all but the first tokens, and say how many could be kept."""
        if keep and self.can_resume(sequence, keep) and llama.llama_memory_seq_rm(self._memory, sequence, keep, -1):
            return keep
        llama.llama_memory_seq_rm(self._memory, sequence, -1, -1)
        return 0

    def share(self, source: int, target: int, count: int) -> None:
        """Make the target the source's first tokens. Both then use the same cells."""
        self.trim(target, 0)
        llama.llama_memory_seq_cp(self._memory, source, target, 0, count)

    def _context_parameters(self) -> "llama.llama_context_params":
        parameters: llama.llama_context_params = llama.llama_context_default_params()
        parameters.n_ctx, parameters.n_seq_max = CELLS, SEQUENCES
        parameters.kv_unified = parameters.swa_full = True
        parameters.n_batch = parameters.n_ubatch = self.step_tokens
        parameters.n_outputs_max = SEQUENCES
        parameters.n_threads = parameters.n_threads_batch = device.threads()
        return parameters

    def _failure(self, what: str) -> Problem:
        if any(re.search(r"out of memory|(?:failed|unable) to allocate|bad_alloc", line) for line in errors):
            return Problem(
                f"There is not enough memory for {self.name} on {self.device}. "
                "Free some, or fetch a smaller model with `me model pull REPO:QUANT`."
            )
        cause = errors[0].rstrip(".") if errors else "llama.cpp gives no reason"
        return Problem(f"{self.name} {what} ({cause}). {ANOTHER_MODEL}")
