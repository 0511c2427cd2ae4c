"""`Index` for asyncio. Each call runs the one implementation on a worker thread."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterator
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from esdup.index import Index

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_ITEMS_PER_HOP = 64


def _awaited(
    method: Callable[Concatenate[Index, Arguments], Answer],
) -> Callable[Concatenate["AsyncIndex", Arguments], Coroutine[Any, Any, Answer]]:
    @wraps(method)
    async def call(self: "AsyncIndex", /, *args: Arguments.args, **options: Arguments.kwargs) -> Answer:
        loop = asyncio.get_running_loop()
        plain: Any = [_pulled(arg, loop) if isinstance(arg, AsyncIterable) else arg for arg in args]
        return await asyncio.to_thread(method, self._open(loop), *plain, **options)

    return call


def _streamed(
    method: Callable[Concatenate[Index, Arguments], Iterator[Answer]],
) -> Callable[Concatenate["AsyncIndex", Arguments], AsyncIterator[Answer]]:
    @wraps(method)
    async def call(
        self: "AsyncIndex", /, *args: Arguments.args, **options: Arguments.kwargs
    ) -> AsyncIterator[Answer]:
        items = await _awaited(method)(self, *args, **options)
        while some := await asyncio.to_thread(list, islice(items, _ITEMS_PER_HOP)):
            for item in some:
                yield item

    return call


def _pulled(items: AsyncIterable[Answer], loop: asyncio.AbstractEventLoop) -> Iterator[Answer]:
    """An async iterable as a worker thread can read it."""
    iterator = aiter(items)

    async def step() -> list[Answer]:
        async for item in iterator:
            return [item]
        return []

    while some := asyncio.run_coroutine_threadsafe(step(), loop).result():
        yield some[0]


class AsyncIndex:
    """Takes what `Index` takes, an async client too. Await its methods, and use `async for` on streams."""

    def __init__(self, name: str = "esdup", **options: Any) -> None:
        self._name, self._options = name, options
        self._index: Index | None = None

    add = _awaited(Index.add)
    add_each_if_new = _awaited(Index.add_each_if_new)
    add_if_new = _awaited(Index.add_if_new)
    attach = _awaited(Index.attach)
    close = _awaited(Index.close)
    count = _awaited(Index.count)
    dedupe = _awaited(Index.dedupe)
    delete = _awaited(Index.delete)
    export = _streamed(Index.export)
    get = _awaited(Index.get)
    prepare_template = _awaited(Index.prepare_template)
    prune = _awaited(Index.prune)
    query = _awaited(Index.query)
    query_many = _streamed(Index.query_many)
    reindex = _awaited(Index.reindex)
    search = _awaited(Index.search)
    status = _awaited(Index.status)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _open(self, loop: asyncio.AbstractEventLoop) -> Index:
        if self._index is None:
            self._index = Index(self._name, loop=loop, **self._options)
        return self._index
