"""A model's hidden states. They are read in a context of their own, so that no other pays for the callback."""

import ctypes
import re

import llama_cpp as llama
import numpy as np
from llama_cpp._ggml import libggml
from numpy.typing import NDArray

from me.cortex.local.helper import device
from me.errors import Problem

MOST_TOKENS = 64
"""The daemons wait while a text is read, for less than one of their own steps can take."""
LAYER_OUTPUT = re.compile(rb"l_out-(\d+)")

libggml.ggml_get_name.restype = ctypes.c_char_p
libggml.ggml_nbytes.restype = libggml.ggml_element_size.restype = ctypes.c_size_t


def hidden_states(model: "llama.llama_model_p", tokens: list[int]) -> list[NDArray[np.float32]]:
    """What each layer puts out, averaged over the tokens. The first is left out: its state dwarfs the others."""
    tokens, width = tokens[:MOST_TOKENS], llama.llama_model_n_embd(model)
    layers: dict[int, NDArray[np.float32]] = {}

    def watch(address: int, asks: bool, _: object) -> bool:
        tensor = ctypes.c_void_p(address)
        name = LAYER_OUTPUT.fullmatch(libggml.ggml_get_name(tensor))
        if asks:
            return bool(name)
        rows = np.empty((len(tokens), width), np.float32)
        if name and (libggml.ggml_element_size(tensor), libggml.ggml_nbytes(tensor)) == (rows.itemsize, rows.nbytes):
            into = rows.ctypes.data_as(ctypes.c_void_p)
            libggml.ggml_backend_tensor_get(tensor, into, ctypes.c_size_t(0), ctypes.c_size_t(rows.nbytes))
            layers[int(name[1])] = rows[min(1, len(rows) - 1) :].mean(axis=0)
        return True

    parameters = llama.llama_context_default_params()
    parameters.n_ctx = parameters.n_batch = parameters.n_ubatch = MOST_TOKENS
    parameters.n_threads = parameters.n_threads_batch = device.threads()
    parameters.cb_eval = llama.ggml_backend_sched_eval_callback(watch)
    if not (context := llama.llama_init_from_model(model, parameters)):
        raise Problem("There is not enough memory to read the local model's hidden states.")
    array = (llama.llama_token * len(tokens))(*tokens)
    batch = llama.llama_batch_get_one(array, len(tokens))
    batch.logits = (ctypes.c_int8 * len(tokens))(*[1] * len(tokens))  # else the last layer computes only one token
    failed = llama.llama_decode(context, batch)
    llama.llama_free(context)
    if failed or not layers or sorted(layers) != list(range(len(layers))):
        raise Problem("llama.cpp does not show this model's hidden states. `me model use PATH` picks another.")
    return [layers[n] for n in range(len(layers))]
