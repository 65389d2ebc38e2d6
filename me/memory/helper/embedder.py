"""MiniLM on onnxruntime."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from me.errors import Problem
from me.memory.helper.shelf import DIMENSIONS, Vectors

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
MOST_TOKENS = 256


class Embedder:
    def __init__(self, tokenizer: Path, model: Path) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are the cockpit's and the user's
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.embed(["a trial"])

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Texts with as many tokens go together, so that no time is spent on padding."""
        batches: dict[int, dict[int, list[int]]] = defaultdict(dict)
        for n, text in enumerate(texts):
            ids = self._tokenizer.encode(text, padding=None, truncation=Truncation(MOST_TOKENS)).ids
            batches[len(ids)][n] = ids
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
        for batch in batches.values():
            tokens = np.array(list(batch.values()), np.int64)
            inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": tokens * 0}
            vectors[list(batch)] = self._session.run(None, inputs)[0].mean(axis=1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def from_folder(folder: Path) -> Embedder:
    models = (folder / below / name for below in ("onnx", "") for name in ("model_quantized.onnx", "model.onnx"))
    model = next((path for path in models if path.is_file()), None)
    if not model or not (folder / FILES[0]).is_file():
        raise Problem(f"embedding_model_folder, {folder}, needs {' and '.join(FILES)} of {REPOSITORY}")
    return Embedder(folder / FILES[0], model)


def from_hub(report: Callable[[str], None]) -> Embedder:
    """From the hub's cache, without a word to the network when it is there."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **keywords | {"disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            report(f"{self.n / 1e6:.0f} of {(self.total or 0) / 1e6:.0f} MB")

    cached = [Path(path) for name in FILES if isinstance(path := try_to_load_from_cache(REPOSITORY, name), str)]
    if whole := len(cached) == len(FILES):
        with suppress(Exception):  # a damaged copy is fetched again
            return Embedder(*cached)
    report("0 MB")
    try:
        paths = [hf_hub_download(REPOSITORY, name, force_download=whole, tqdm_class=Progress) for name in FILES]
    except Exception as error:
        raise Problem(
            f"{REPOSITORY} cannot be downloaded ({type(error).__name__}). "
            "Go online, or name a copy as embedding_model_folder in settings.json"
        ) from None
    return Embedder(*map(Path, paths))
