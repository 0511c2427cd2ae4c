"""Work through a stream in batches, ahead of whoever takes the results.

Threads are the default: NumPy, jieba and the engines release the GIL, and a caller need arrange nothing.
Forked processes are faster, and are used only when asked for, as the command line does.
"""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from esdup.documents import Document, Item, batches
from esdup.errors import EsdupError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Output = TypeVar("Output")

_THREADS = 2
_BATCH_CHARACTERS = 300_000
"""Small enough for NumPy's arrays to stay in the processor's cache."""

_OVERHEAD = 100
"""What a document costs beside its text, in characters."""

_inherited: list[Callable[[Any], Any]] = []
"""In a worker process, its work. It comes by the fork, so it need not be picklable."""


def document_batches(items: Iterable[Item], document: Callable[[Item], Document]) -> Iterator[list[Item]]:
    return batches(items, lambda item: len(document(item).text) + _OVERHEAD, _BATCH_CHARACTERS)


def can_fork(processes: int) -> bool:
    return processes > 1 and sys.platform == "linux"


def ahead(
    work: Callable[[Item], Output], items: Iterable[Item], processes: int = 0
) -> Iterator[tuple[Item, Output]]:
    """Each item with its work's result, in order. If `items` raises, what it gave before comes first."""
    items = iter(items)
    # The first is done here, so that a small job starts no workers, and they inherit what it loaded.
    for item in islice(items, 1):
        yield item, work(item)
    is_forked = can_fork(processes)
    pool: Executor | None = None
    running: deque[tuple[Item, Future[Output]]] = deque()
    failure = None
    try:
        while True:
            try:
                item = next(items)
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            pool = pool or _start(work, processes if is_forked else 0)
            running.append((item, pool.submit(_work if is_forked else work, item)))
            if len(running) > (2 * processes if is_forked else _THREADS):
                yield _collected(running)
        while running:
            yield _collected(running)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    if failure:
        raise failure


def _collected(running: "deque[tuple[Item, Future[Output]]]") -> tuple[Item, Output]:
    from concurrent.futures import BrokenExecutor

    item, future = running.popleft()
    try:
        return item, future.result()
    except BrokenExecutor:
        raise EsdupError("a worker process was killed, perhaps for want of memory") from None


def _start(work: Callable[[Any], Any], processes: int) -> "Executor":
    import concurrent.futures as futures
    import multiprocessing

    # Once it has seen so large a block freed, glibc keeps NumPy's arrays from going back to the system, from
    # where each batch would fetch its memory again, a page at a time.
    bytes(2**24)
    if not processes:
        return futures.ThreadPoolExecutor(_THREADS)
    return futures.ProcessPoolExecutor(
        processes, multiprocessing.get_context("fork"), _become_worker, (work,)
    )


def _become_worker(work: Callable[[Any], Any]) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    import multiprocessing

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    _inherited.append(work)
    gc.freeze()  # or the collector would touch, and so copy, every page that came by the fork
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(item: Any) -> Any:
    return _inherited[-1](item)
