"""Lists that live in a temporary file, so that memory does not grow with the collection."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Generic

import numpy as np

from esdup.documents import Document, Item
from esdup.text.hashing import Places

_IN_MEMORY, _WRITTEN_TOGETHER = 2**22, 2**20
"""In bytes."""

READ_TOGETHER = 256
"""In items."""


class ByteSpool:
    """Strings of bytes by number, from 0."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self.ends = array("q", [0])
        """String `n` lies from `ends[n]` to `ends[n + 1]`."""
        self._unwritten: list[bytes] = []
        self._written = 0
        """How many bytes the file has. Large writes cost half as much as many small ones."""
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes) -> None:
        self._unwritten.append(data)
        self.ends.append(end := self.ends[-1] + len(data))
        if end - self._written >= _WRITTEN_TOGETHER:
            self._write()

    def __len__(self) -> int:
        return len(self.ends) - 1

    def joined(self, first: int, last: int) -> bytes:
        """The strings from `first` up to `last`, as one."""
        start, end = self.ends[first], self.ends[last]
        if end > self._written:
            self._write()
        self._file.seek(start)
        return self._file.read(end - start)

    def descriptor(self) -> int:
        """Of the file, which then holds all the strings so far."""
        descriptor = self._file.fileno()
        self._write()
        self._file.flush()
        return descriptor

    def _write(self) -> None:
        if self._unwritten:
            self._file.seek(self._written)
            self._file.write(b"".join(self._unwritten))
            self._unwritten, self._written = [], self.ends[-1]


class Spool(Generic[Item]):
    """Any objects by number, from 0."""

    def __init__(self) -> None:
        self._pickles = ByteSpool()

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        self._pickles.append(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))

    def __len__(self) -> int:
        return len(self._pickles)

    def __getitem__(self, number: int) -> Item:
        item: Item = pickle.loads(self._pickles.joined(number, number + 1))
        return item

    def __iter__(self) -> Iterator[Item]:
        for first in range(0, len(self), READ_TOGETHER):
            last = min(first + READ_TOGETHER, len(self))
            yield from _unpickled(self._pickles.joined(first, last), self._pickles.ends[first : last + 1])

    def shared_from(self, first: int) -> "_SharedItems":
        """The items from this number on, for a process that is forked after the first call of this."""
        return _SharedItems(self._pickles.descriptor(), self._pickles.ends[first:])


@dataclass(frozen=True)
class _SharedItems:
    """Where some items lie in a spool's file. A worker reads them there far sooner than through a pipe."""

    descriptor: int
    ends: Sequence[int]

    def __iter__(self) -> Iterator[Any]:
        start, end = self.ends[0], self.ends[-1]
        return _unpickled(os.pread(self.descriptor, end - start, start), self.ends)


def _unpickled(data: bytes, ends: Sequence[int]) -> Iterator[Any]:
    """`ends` are offsets in the file, and `data` starts at the first."""
    view, first = memoryview(data), ends[0]
    return (pickle.loads(view[start - first : end - first]) for start, end in pairwise(ends))


@dataclass(frozen=True)
class _SharedDocuments:
    rows: _SharedItems

    def __iter__(self) -> Iterator[Document]:
        return starmap(Document, self.rows)


class DocumentSpool:
    """Documents by number, from 0."""

    def __init__(self) -> None:
        self._rows: Spool[tuple[Any, ...]] = Spool()  # a document's fields pickle faster than it does
        self.ids: Spool[str] = Spool()
        """Apart from the texts, so that they can be read quickly."""

    def add(self, documents: Sequence[Document]) -> Places:
        """Gives their numbers."""
        first = len(self)
        self._rows.extend(document.__reduce__()[1] for document in documents)
        self.ids.extend(document.id for document in documents)
        return np.arange(first, len(self))

    def shared_from(self, first: int) -> Iterable[Document]:
        """As `Spool.shared_from`."""
        return _SharedDocuments(self._rows.shared_from(first))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> Document:
        return Document(*self._rows[number])

    def __iter__(self) -> Iterator[Document]:
        return starmap(Document, self._rows)
