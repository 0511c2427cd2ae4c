"""Work through a stream in batches, on threads. NumPy, jieba and the engines release the GIL.

Threads and not processes, so that no caller needs a `__main__` guard and nothing outlives Ctrl-C.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from esdup.documents import Document, Item, batches

Output = TypeVar("Output")

_THREADS = 2
_BATCH_CHARACTERS = 300_000
"""Small enough for NumPy's arrays to stay in the processor's cache."""

_OVERHEAD = 100
"""What a document costs beside its text, in characters."""


def document_batches(items: Iterable[Item], document: Callable[[Item], Document]) -> Iterator[list[Item]]:
    return batches(items, lambda item: len(document(item).text) + _OVERHEAD, _BATCH_CHARACTERS)


def ahead(work: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
    """`map`, a few items ahead of the consumer. If `items` raises, the work begun so far comes first."""
    items = iter(items)
    first = list(islice(items, 1))
    yield from map(work, first)
    second = list(islice(items, 1))
    if not second:
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(_THREADS)
    running: deque[Future[Output]] = deque()
    items, failure = chain(second, items), None
    try:
        while True:
            try:
                running.append(pool.submit(work, next(items)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(running) > _THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
    if failure:
        raise failure
