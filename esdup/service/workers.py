"""A worker process: it opens the index, and runs the jobs that come down its pipe."""

import gc
import logging
import multiprocessing
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any

import esdup
from esdup import EsdupError
from esdup.output import json_bytes
from esdup.service.failures import RequestError
from esdup.service.tenants import TenantView

LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"

_OBJECTS_PER_COLLECTION = 50_000
"""The garbage collector's threshold. Few objects here form cycles, so frequent collections waste time."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkerJob:
    """A call of `function(view, **arguments)`, whose answer is JSON or a `Download`.

    With `items`, it is `function(view, items, **arguments)`, which answers each item. Jobs that differ
    only in their items are run as one, since the library is faster on batches.
    """

    function: Callable[..., Any]
    arguments: Mapping[str, Any] = field(default_factory=dict)
    items: Sequence[Any] | None = None
    is_single: bool = False
    """The answer is that of the one item, and not an array."""
    tenant: str | None = None

    def can_join(self, other: "WorkerJob") -> bool:
        is_same_call = (self.function, self.tenant) == (other.function, other.tenant)
        return self.items is not None and is_same_call and self.arguments == other.arguments


@dataclass(frozen=True)
class Download:
    """An answer as it is sent."""

    body: bytes
    media_type: str = "application/json"
    file_name: str | None = None


Answer = Download | RequestError


class Worker:
    """The service's end of a worker. The process starts with the first job, and again after it has died."""

    def __init__(self, index_options: Mapping[str, Any]) -> None:
        self._index_options = index_options
        self._process: multiprocessing.process.BaseProcess | None = None

    def run(self, jobs: Sequence[WorkerJob], seconds: float) -> Sequence[Answer]:
        """Blocks until the answers come, or for `seconds`."""
        try:
            if self._process is None or not self._process.is_alive():
                self._start()
            self._pipe.send(jobs)
            if self._pipe.poll(seconds):
                answers: list[Answer] = self._pipe.recv()
                return answers
            cause = f"the work was stopped after {seconds:g} seconds; send less at a time"
        except (EOFError, OSError):
            cause = "a worker process was killed, perhaps for want of memory; send the request again"
        _log.error(cause)
        self.stop(patience=0)
        return [RequestError("worker_failed", cause)] * len(jobs)

    def kill(self) -> None:
        """Unlike the other methods, it may be called while `run` blocks."""
        if process := self._process:
            process.kill()

    def stop(self, patience: float = 10) -> None:
        if self._process is not None:
            self._pipe.close()
            self._process.join(patience)
            self._process.kill()
            self._process.join()
            self._process = None

    def _start(self) -> None:
        # A forked worker would inherit the listening socket and the state of the service's threads.
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs, self._index_options))
        process.start()
        theirs.close()
        self._process = process


def _work(pipe: Connection, index_options: Mapping[str, Any]) -> None:
    """Run jobs until the service closes the pipe or dies. Signals are ignored, so that a job can finish."""
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    logging.basicConfig(format=LOG_FORMAT)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    with suppress(EOFError, ConnectionError, EsdupError), esdup.Index(**index_options) as index:
        while True:
            pipe.send(_answers(index, index_options.get("tenant_field"), pipe.recv()))


def _answers(index: "esdup.Index", tenant_field: str | None, jobs: Sequence[WorkerJob]) -> list[Answer]:
    first = jobs[0]
    view = TenantView(index, tenant_field, first.tenant)
    try:
        if first.items is None:
            return [_encoded(first.function(view, **first.arguments))]
        items = [item for job in jobs for item in job.items or ()]
        results = iter(first.function(view, items, **first.arguments))
        shares = (list(islice(results, len(job.items or ()))) for job in jobs)
        return [
            _encoded(share[0] if job.is_single else share) for job, share in zip(jobs, shares, strict=True)
        ]
    except (EsdupError, OSError) as error:
        failure = RequestError.of(error)
    except Exception:
        _log.exception("a job failed")
        failure = RequestError.internal()
    if len(jobs) > 1 and failure.status != 503:
        # One bad request must not fail those that happened to join it.
        return [answer for job in jobs for answer in _answers(index, tenant_field, [job])]
    return [failure] * len(jobs)


def _encoded(value: Any) -> Download:
    return value if isinstance(value, Download) else Download(json_bytes(value))
