"""What llama.cpp computes on. As a program, it prints that."""

import ctypes
import os

import llama_cpp
import psutil
from llama_cpp._ggml import libggml

from me.text import counted

GPU_KINDS = (1, 2)
"""ggml's device types with memory of their own, and with the host's."""
MOST_THREADS = 8


def threads() -> int:
    """One core is left to the cockpit. Decoding is bound by memory, so many more would only spin."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = min(psutil.cpu_count(logical=False) or allowed, allowed)
    return max(1, min(cores - 1, MOST_THREADS))


def gpus() -> list[str]:
    llama_cpp.llama_backend_init()
    libggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    libggml.ggml_backend_dev_description.restype = ctypes.c_char_p
    count = libggml.ggml_backend_dev_count()
    devices = [ctypes.c_void_p(libggml.ggml_backend_dev_get(ctypes.c_size_t(n))) for n in range(count)]
    return [
        libggml.ggml_backend_dev_description(device).decode(errors="replace")
        for device in devices
        if libggml.ggml_backend_dev_type(device) in GPU_KINDS
    ]


def describe() -> str:
    return " + ".join(gpus()) or f"CPU, {counted(threads(), 'thread')}"


if __name__ == "__main__":
    print(describe())
