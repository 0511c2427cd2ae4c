"""Bounded queues of jobs, each with workers of its own, so that slow work holds up no quick work."""

import asyncio
import math
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from esdup.service import limits
from esdup.service.failures import RequestError
from esdup.service.workers import Answer, Download, Worker, WorkerJob

_MOST_JOINED = 32
"""Jobs in one batch. A larger batch is hardly faster, and all its callers wait for its end."""


class _Waiting(NamedTuple):
    job: WorkerJob
    size: int
    answer: "asyncio.Future[Answer]"


class Lane:
    """First come, first served. Jobs that wait together run as a batch, but none is held back for one."""

    def __init__(
        self, name: str, index_options: Mapping[str, Any], *, workers: int, most_waiting: int, seconds: float
    ) -> None:
        self.name, self._most_waiting, self._seconds = name, most_waiting, seconds
        self._workers = [Worker(index_options) for _ in range(workers)]
        self._idle = list(self._workers)
        self._threads = ThreadPoolExecutor(workers)
        self._waiting: deque[_Waiting] = deque()

    async def run(self, job: WorkerJob, size: int = 0, *, is_urgent: bool = False) -> Download:
        """`size` is that of the request, in bytes. An urgent job goes first, and is never refused."""
        waiting = _Waiting(job, size, asyncio.get_running_loop().create_future())
        if is_urgent:
            self._waiting.appendleft(waiting)
        elif len(self._waiting) < self._most_waiting:
            self._waiting.append(waiting)
        else:
            raise RequestError("busy", "too many requests are waiting; wait, and send it again")
        self._dispatch()
        answer = await waiting.answer
        if isinstance(answer, RequestError):
            raise RequestError(answer.code, answer.message)
        return answer

    def count_waiting(self) -> int:
        return len(self._waiting)

    def count_busy(self) -> int:
        return len(self._workers) - len(self._idle)

    def close(self) -> None:
        """A worker that is still busy has no caller left, as after a second Ctrl-C."""
        self._waiting.clear()
        for worker in set(self._workers) - set(self._idle):
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.stop()

    def _dispatch(self) -> None:
        while self._idle and self._waiting:
            worker, batch = self._idle.pop(), self._next_batch()
            running = asyncio.get_running_loop().run_in_executor(
                self._threads, worker.run, [each.job for each in batch], self._seconds
            )
            running.add_done_callback(partial(self._finish, worker, batch))

    def _next_batch(self) -> list[_Waiting]:
        """Take one worker's share of the waiting jobs. If it took them all, the others would stand idle."""
        most = min(_MOST_JOINED, math.ceil(len(self._waiting) / len(self._workers)))
        batch, others = [self._waiting.popleft()], deque[_Waiting]()
        size = batch[0].size
        for each in self._waiting:
            has_room = len(batch) < most and size + each.size <= limits.QUICK_BYTES
            if has_room and batch[0].job.can_join(each.job):
                batch.append(each)
                size += each.size
            else:
                others.append(each)
        self._waiting = others
        return batch

    def _finish(
        self, worker: Worker, batch: list[_Waiting], running: "asyncio.Future[Sequence[Answer]]"
    ) -> None:
        self._idle.append(worker)
        self._dispatch()
        for number, each in enumerate(batch):
            if each.answer.cancelled():
                continue
            if error := running.exception():
                each.answer.set_exception(error)
            else:
                each.answer.set_result(running.result()[number])


class Lanes(NamedTuple):
    reads: Lane
    writes: Lane
    """One worker, so that racing writers are judged one after another."""
    uploads: Lane
    """Two workers, so that one slow upload leaves a way free."""

    @classmethod
    def of(cls, index_options: Mapping[str, Any], workers: int, most_waiting: int) -> "Lanes":
        small = partial(Lane, most_waiting=most_waiting, seconds=limits.QUICK_SECONDS)
        large = partial(Lane, most_waiting=limits.WAITING_UPLOADS, seconds=limits.LONG_SECONDS)
        return cls(
            small("reads", index_options, workers=workers),
            small("writes", index_options, workers=1),
            large("uploads", index_options, workers=2),
        )
