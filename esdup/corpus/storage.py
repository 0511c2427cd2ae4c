"""Files on a disk or behind an fsspec URL, and the work folder through which a job's tasks pass results."""

import os
import pickle
import shutil
import struct
import tempfile
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from esdup.errors import EsdupError
from esdup.reading.urls import is_url, located, open_url, shown_url
from esdup.text.hashing import starts_of
from esdup.writing import replacing

_OFFSET_BYTES = 8
_OPEN_FILES = 64
_CHANGING_FACTS = ("size", "mtime", "created", "ETag", "etag", "blob_id")
"""What the various file systems tell of a file that changes with it."""


def absolute(path: str) -> str:
    """The name by which a worker, whose current folder is another, finds the same file."""
    return path if is_url(path) else os.path.abspath(path)  # noqa: PTH100 - a link keeps its own name


def exists(path: str) -> bool:
    if not is_url(path):
        return Path(path).exists()
    with located(path) as (filesystem, name):
        filesystem.invalidate_cache()  # another machine may have written it since we last looked
        return bool(filesystem.exists(name))


def stamp(path: str) -> str:
    """A value that changes whenever the file does."""
    try:
        if not is_url(path):
            status = Path(path).stat()
            return f"{status.st_size} {status.st_mtime_ns}"
        with located(path) as (filesystem, name):
            filesystem.invalidate_cache()
            facts = filesystem.info(name)
            return repr([facts.get(key) for key in _CHANGING_FACTS])
    except OSError:
        return ""


@contextmanager
def publishing(path: str) -> Iterator[Path]:
    """Gives a local path to write to, which appears at `path` only if the block succeeds."""
    try:
        if not is_url(path):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(Path(path)) as temporary:
                yield temporary
            return
        with tempfile.TemporaryDirectory(prefix="esdup-") as folder:
            temporary = Path(folder, Path(shown_url(path)).name)
            yield temporary
            with located(path) as (filesystem, name):
                filesystem.makedirs(name.rpartition("/")[0], exist_ok=True)
                filesystem.put_file(str(temporary), name)
    except OSError as error:
        raise EsdupError(f"cannot write {shown_url(path)}: {error.strerror or error}") from None


@dataclass(frozen=True)
class WorkFolder:
    """Lists of pickled values, each list written whole or not at all, and read in any part.

    A file holds the values, and then their offsets counted back from its end, so that it can be streamed out.
    """

    root: str

    def has(self, name: str) -> bool:
        return exists(f"{self.root}/{name}")

    def save(self, name: str, value: Any) -> None:
        self.save_list(name, [value])

    def load(self, name: str) -> Any:
        return self.item(name, 0)

    def save_list(self, name: str, values: Iterable[Any]) -> int:
        """Returns how many values there were."""
        offsets = array("q", [0])
        with publishing(f"{self.root}/{name}") as temporary, temporary.open("wb") as file:
            for value in values:
                offsets.append(offsets[-1] + file.write(pickle.dumps(value, 5)))
            file.write(struct.pack(f"<{len(offsets)}q", *reversed(offsets)))
        return len(offsets) - 1

    def item(self, name: str, place: int) -> Any:
        with self.open(name) as file:
            return _value_at(file, place)

    def items(self, name: str, places: range) -> Iterator[Any]:
        """Reads megabytes at a time, as each read of a remote file is a request."""
        with self.open(name) as file:
            offsets = _offsets(file, places)
            data, data_start = memoryview(b""), offsets[0]
            for start, end in pairwise(offsets):
                if end > data_start + len(data):
                    data_start = file.seek(start)
                    data = memoryview(file.read(min(max(end, start + 2**22), offsets[-1]) - start))
                yield pickle.loads(data[start - data_start : end - data_start])

    def open(self, name: str) -> IO[bytes]:
        path = f"{self.root}/{name}"
        return open_url(path, cache_type="none") if is_url(path) else Path(path).open("rb", buffering=512)

    def gather(self, stage: str, tasks: int, place: int) -> list[Any]:
        """What each task of a stage left at this place in its list."""
        return [self.item(f"{stage}/{task}", place) for task in range(tasks)]

    def remove(self) -> None:
        if is_url(self.root):
            with located(self.root) as (filesystem, name):
                filesystem.rm(name, recursive=True)
        else:
            shutil.rmtree(self.root, ignore_errors=True)


@dataclass(frozen=True)
class SplitList:
    """One long list that lies in the work folder as several, named `NAME/0`, `NAME/1` and so on."""

    folder: WorkFolder
    name: str
    starts: list[int]
    """The place in the whole of each list's first value, and last, the length of the whole."""

    def __len__(self) -> int:
        return self.starts[-1]

    def within(self, numbers: range) -> Iterator[Any]:
        for part in range(self._part_of(numbers.start), self._part_of(numbers.stop - 1) + 1):
            start, end = self.starts[part : part + 2]
            if places := range(max(numbers.start, start) - start, min(numbers.stop, end) - start):
                yield from self.folder.items(f"{self.name}/{part}", places)

    def at(self, numbers: Iterable[int]) -> Iterator[Any]:
        with self.opened() as value_at:
            yield from map(value_at, numbers)

    @contextmanager
    def opened(self) -> Iterator[Callable[[int], Any]]:
        """Gives a function from a number to its value, which keeps the latest files open."""
        files: dict[int, IO[bytes]] = {}

        def value_at(number: int) -> Any:
            if (part := self._part_of(number)) not in files:
                if len(files) == _OPEN_FILES:
                    files.pop(next(iter(files))).close()
                files[part] = self.folder.open(f"{self.name}/{part}")
            return _value_at(files[part], number - self.starts[part])

        try:
            yield value_at
        finally:
            for file in files.values():
                file.close()

    def _part_of(self, number: int) -> int:
        return bisect_right(self.starts, number) - 1


def split_by(keys: NDArray[np.integer], count: int, rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """The rows in `count` shares, by the remainders of their keys. Rows with one key stay together."""
    shares = (keys % count).astype(np.min_scalar_type(count))  # NumPy sorts small integers in linear time
    order = shares.argsort(kind="stable")
    bounds = starts_of(np.bincount(shares, minlength=count))
    return (rows.take(order[start:end]) for start, end in pairwise(bounds))


def _offsets(file: IO[bytes], places: range) -> Sequence[int]:
    """Where the values at these places start, and where the last one ends."""
    file.seek(-_OFFSET_BYTES * (places.stop + 1), os.SEEK_END)
    return struct.unpack(f"<{len(places) + 1}q", file.read(_OFFSET_BYTES * (len(places) + 1)))[::-1]


def _value_at(file: IO[bytes], place: int) -> Any:
    start, end = _offsets(file, range(place, place + 1))
    file.seek(start)
    return pickle.loads(file.read(end - start))
