"""Hands requests to the one thread that drives the model, and loads the model that they name."""

import queue
import select
import socket
from collections import deque
from concurrent import futures
from pathlib import Path
from typing import TYPE_CHECKING, Any

from me.cortex.local.checks import check_gguf
from me.cortex.local.client import Request
from me.cortex.local.helper.job import Job, Probe
from me.errors import Problem
from me.store.helper_server import HelperServer

if TYPE_CHECKING:
    from me.cortex.local.helper.batch import Batch

HANG_UP_SECONDS = 0.1
Version = tuple[Path, int]
"""A model's file, and when it last changed."""


class Server(HelperServer):
    """One model is loaded at a time. Requests for another wait until those before them are done."""

    def __init__(self) -> None:
        super().__init__()
        self._arrivals: queue.SimpleQueue[tuple[Version, Job | Probe]] = queue.SimpleQueue()
        self._waiting: deque[tuple[Version, Job | Probe]] = deque()
        self._loaded: Version | None = None
        self._batch: Batch | None = None

    def answer(self, request: list[Any], connection: socket.socket) -> object:
        check_gguf(model := Path(request[0]))
        job = Probe(request[1]) if isinstance(request[1], str) else Job(Request(**request[1]))
        outcome: futures.Future[Any] = job.outcome
        self._arrivals.put(((model, model.stat().st_mtime_ns), job))
        hang_up = select.poll()
        hang_up.register(connection, select.POLLIN)
        # Watched from here, so that the process ends with its last user even if the model hangs.
        while not futures.wait([outcome], HANG_UP_SECONDS).done:
            if hang_up.poll(0):
                job.abandoned = True
                return None
        return outcome.result()

    def work(self) -> None:
        while True:
            if not (self._waiting or (self._batch and self._batch.running)):
                self._waiting.append(self._arrivals.get())
            while not self._arrivals.empty():
                self._waiting.append(self._arrivals.get())
            self._admit()
            if self._batch:
                self._batch.step()

    def _admit(self) -> None:
        while self._waiting:
            version, job = self._waiting[0]
            try:
                if not job.abandoned and not ((batch := self._batch_for(version)) and _take(batch, job)):
                    return
            except Exception as error:
                job.outcome.set_exception(error)
            self._waiting.popleft()

    def _batch_for(self, version: Version) -> "Batch | None":
        if version != self._loaded:
            if self._batch:
                if self._batch.running:
                    return None
                self._batch.close()
            self._batch = self._loaded = None
            self._batch, self._loaded = load(version[0]), version
        return self._batch


def _take(batch: "Batch", job: Job | Probe) -> bool:
    if isinstance(job, Job):
        return batch.join(job)
    job.outcome.set_result(batch.hidden_states(job.text))
    return True


def load(model: Path) -> "Batch":
    try:
        from me.cortex.local.helper.batch import Batch
    except (ImportError, OSError, RuntimeError, AttributeError) as error:
        raise Problem(f"llama-cpp-python does not load: {error}. `me model setup --rebuild` builds it anew.") from None
    return Batch(model)
