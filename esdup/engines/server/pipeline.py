"""Sending bulk requests in the background while the caller prepares the next ones."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from esdup.documents import batches
from esdup.engines.server.connection import Json
from esdup.engines.server.failures import refusal
from esdup.engines.server.remote import RemoteIndex
from esdup.errors import EngineError, EsdupError, InputError

Key = TypeVar("Key", bound=Hashable)

IN_FLIGHT = 2
BACKLOG, BACKLOG_BYTES = 24, 16 * 2**20
"""Requests made but not yet answered, past which the caller waits."""

INTERRUPT_SECONDS = 2.0
"""How long Ctrl-C waits for the backlog."""


def refused(name: str, outcome: Json) -> InputError:
    return InputError(f"document {name[:80]!r} was refused: {refusal(outcome['status'], outcome['error'])}")


class _Request(NamedTuple, Generic[Key]):
    operations: dict[Key, bytes]
    outcomes: Future[list[Json]]
    size: int


class Pipeline(Generic[Key]):
    """One run of bulk operations, keyed by the document that each concerns.

    `send` carries out some of them, unless its event is set, and gives their outcomes in order.
    Operations on one document take effect in their order. `on_outcome` runs in the caller's thread.
    """

    def __init__(
        self,
        index: RemoteIndex,
        send: Callable[[dict[Key, bytes], threading.Event], list[Json]],
        on_outcome: Callable[[Key, Json], None],
    ) -> None:
        self._index = index
        self._on_outcome = on_outcome
        self._carry_out = send
        self._backlog: deque[_Request[Key]] = deque()
        self._slots = threading.Semaphore(IN_FLIGHT)
        self._cancel = threading.Event()
        self._failure: BaseException = EngineError("the write was interrupted")

    def run(self, groups: Iterable[Mapping[Key, bytes]], finish: Callable[[], None]) -> None:
        """Send every group, then call `finish`; both also if `groups` or `on_outcome` raises."""
        try:
            for group in groups:
                for part in batches(group.items(), lambda item: len(item[1]), self._index.request_bytes):
                    self._submit(dict(part))
            self._drain()
        except BaseException as error:
            futures = [request.outcomes for request in self._backlog]
            unfinished = wait(futures, None if isinstance(error, Exception) else INTERRUPT_SECONDS).not_done
            if not unfinished and error is not self._failure:
                # A request that failed matters more than the caller's own error, and so replaces it.
                with suppress(InputError):
                    self._drain()
                with suppress(EsdupError):
                    finish()
            raise
        finally:
            self._cancel.set()
        finish()

    def _submit(self, operations: dict[Key, bytes]) -> None:
        predecessors = [future for sent, future, _ in self._backlog if not sent.keys().isdisjoint(operations)]
        # While the server keeps up, one request at a time leaves it half as many segments to search.
        if 0 < self._load() < 0.75:
            predecessors.append(self._backlog[-1].outcomes)
        future: Future[list[Json]] = Future()
        self._backlog.append(_Request(operations, future, sum(map(len, operations.values()))))
        # A daemon, so that a stalled server cannot keep an interrupted program from ending.
        threading.Thread(target=self._send, args=(operations, predecessors, future), daemon=True).start()
        while self._backlog and (self._load() > 1 or self._backlog[0].outcomes.done()):
            self._collect()

    def _load(self) -> float:
        """How full the backlog is."""
        return max(
            len(self._backlog) / BACKLOG, sum(request.size for request in self._backlog) / BACKLOG_BYTES
        )

    def _send(
        self, operations: dict[Key, bytes], predecessors: list[Future[list[Json]]], future: Future[list[Json]]
    ) -> None:
        try:
            wait(predecessors)
            with self._slots:
                if self._cancel.is_set():
                    raise self._failure
                future.set_result(self._carry_out(operations, self._cancel))
        except BaseException as error:
            if not self._cancel.is_set():
                self._failure = error
                self._cancel.set()
            future.set_exception(self._failure)

    def _collect(self) -> None:
        operations, future, _ = self._backlog[0]
        outcomes = future.result()
        self._backlog.popleft()
        for key, outcome in zip(operations, outcomes, strict=True):
            self._on_outcome(key, outcome)

    def _drain(self) -> None:
        while self._backlog:
            self._collect()
