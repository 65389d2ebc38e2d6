"""Builds llama-cpp-python into the environment that is running."""

import importlib.util
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from me.cortex.local.checks import runtime_installed
from me.errors import Problem
from me.store.spawning import python

PACKAGE = "llama-cpp-python"
LINES_SHOWN = 15
BYTES_A_COMPILER = 1 << 30


def build_target() -> tuple[str, str]:
    """What it will be built for, and CMake's arguments. A CUDA build does not load without the driver."""
    if own := os.environ.get("CMAKE_ARGS"):
        return f"your CMAKE_ARGS ({own})", own
    if (sys.platform, platform.machine()) == ("darwin", "arm64"):
        return "Metal", "-DGGML_METAL=on"
    if not shutil.which("nvidia-smi"):
        return "the CPU", ""
    if nvcc := shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin"):
        return "CUDA", f"-DGGML_CUDA=on -DCMAKE_CUDA_COMPILER={nvcc}"
    return "the CPU (the GPU needs the CUDA toolkit's nvcc)", ""


def install_command() -> list[str]:
    """Without the installer's cache, whose wheel may have been built for another device."""
    from importlib.metadata import requires  # too slow for `me model list`

    declared = [line.partition(";") for line in requires("me-tui") or []]
    extra = [requirement.strip() for requirement, _, marker in declared if '"local"' in marker]
    extra = extra or [PACKAGE]  # an editable install keeps the metadata of its day
    if importlib.util.find_spec("pip"):
        pip = python("pip")
    elif uv := shutil.which("uv"):
        return [uv, "pip", "install", "--python", sys.executable, "--no-cache", "--reinstall-package", PACKAGE, *extra]
    elif outer := shutil.which("pip3") or shutil.which("pip"):
        pip = [outer, "--python", sys.executable]
    else:
        raise Problem("There is neither pip nor uv to install llama-cpp-python with. Install one of them.")
    again = ["--force-reinstall", "--no-deps"] if runtime_installed() else []
    return [*pip, "install", "--no-input", "--no-cache-dir", *again, *extra]


def _compilers() -> int:
    """As many as there are cores, unless memory would run out."""
    import psutil

    return max(1, min(os.cpu_count() or 1, psutil.virtual_memory().available // BYTES_A_COMPILER))


def install_runtime(report: Callable[[str], None]) -> None:
    """Blocks for minutes, reporting each second. An exception from `report` ends the build."""
    if not any(map(shutil.which, (os.environ.get("CXX") or "c++", "g++", "clang++"))):
        raise Problem(
            "Building llama.cpp needs a C++ compiler. Install build-essential, gcc-c++ or Xcode's command line tools."
        )
    target, flags = build_target()
    environment = {"CMAKE_BUILD_PARALLEL_LEVEL": str(_compilers()), **os.environ}
    environment["CMAKE_ARGS"] = f"-DLLAVA_BUILD=OFF {flags}".strip()
    # In a folder of its own, since uv would take its index from the project that you are in.
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("wb") as output:
        build = subprocess.Popen(
            install_command(),
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        began = time.monotonic()
        try:
            while build.poll() is None:
                minutes, seconds = divmod(int(time.monotonic() - began), 60)
                report(f"Compiling llama.cpp for {target}: {minutes}:{seconds:02}")
                with suppress(subprocess.TimeoutExpired):
                    build.wait(1)
        finally:
            if build.poll() is None:
                os.killpg(build.pid, signal.SIGTERM)
                build.wait()
        if build.returncode:
            end = "\n".join(log.read_text(errors="replace").splitlines()[-LINES_SHOWN:])
            remedy = "; CMAKE_ARGS=-DGGML_CUDA=off builds without CUDA" if target == "CUDA" else ""
            raise Problem(f"{PACKAGE} could not be installed:\n{end}\nMend that and run `me model setup`{remedy}.")
    importlib.invalidate_caches()
