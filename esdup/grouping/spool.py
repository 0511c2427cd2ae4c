"""A list that lives in a temporary file, so that memory does not grow with the collection."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator
from typing import Generic

from esdup.documents import Item

_IN_MEMORY = 2**22


class Spool(Generic[Item]):
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._ends = array("q", [0])
        weakref.finalize(self, self._file.close)

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
            if self._file.tell() != self._ends[-1]:
                self._file.seek(self._ends[-1])
            self._ends.append(self._ends[-1] + self._file.write(data))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, number: int) -> Item:
        self._file.seek(self._ends[number])
        item: Item = pickle.loads(self._file.read(self._ends[number + 1] - self._ends[number]))
        return item

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))
