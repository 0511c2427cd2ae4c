"""Which documents hold each key, as sorted arrays in files that never change.

Keys are random and nearly all distinct, so a term dictionary gains nothing on them, and takes twenty
times as long to build as a sort. A posting is a key above its document's number. Numbers are never used
again, and one that tantivy does not know belongs to a document that was deleted or never committed.
"""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from esdup.engines.base import KEY_FIELDS, Entry
from esdup.engines.embedded.blocks import BlockFile, with_checksums
from esdup.engines.embedded.files import put, read
from esdup.fingerprints.tokens import KEY_CHARACTERS, key_numbers
from esdup.text.hashing import ODD, Hashes, Places, is_new, stretches

LIST = "postings.json"

_KEY_BITS, _NUMBER_BITS = 36, 28
_SPAN = 2**_NUMBER_BITS - 1
"""A file counts documents from its own first, so it spans at most this many."""

_KEY_MASK = np.uint64(2**64 - 1 - _SPAN)
_NONE = np.zeros(0, np.intp)

_IN_MEMORY = 2**23
"""How many postings are sorted at once."""

_GROWTH = 4
"""Files are merged until each is this many times all the later ones. More means fewer to search."""


class PostingsFile(NamedTuple):
    """A file with the postings of the documents numbered from `first` up to `end`."""

    name: str
    first: int
    end: int
    documents: int
    size: int
    checksum: int | None = None
    """Its CRC-32. Format 2 had none."""


class Postings:
    """The files that were listed when this was made. It stays whole when they are merged away."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, listed(folder)
        self.documents = sum(file.documents for file in self._files)
        """How many have postings here, deleted ones included."""
        self._contents = [BlockFile(folder / file.name, file.size) for file in self._files]

    def holders(self, field: str, tokens: str, least: int) -> tuple[Places, Places]:
        """The numbers that hold at least `least` of the tokens, and how many: the most first, then by age."""
        keys = _in_field(field, key_numbers([tokens])[0])
        if len(keys) > 1:
            keys.sort()
            keys = keys[is_new(keys)]
        ranked = []
        for file, contents in zip(self._files, self._contents, strict=True):
            postings = contents.values
            starts = postings.searchsorted(keys)
            contents.check(starts, starts)
            # A key that nobody holds needs no search for where its postings end.
            is_held = postings.take(starts, mode="clip") & _KEY_MASK == keys if file.size else []
            if len(held := keys[is_held]) >= max(1, least):
                starts, ends = starts[is_held], postings.searchsorted(held | _SPAN, "right")
                contents.check(starts, ends)
                bounds = zip(starts.tolist(), ends.tolist(), strict=True)
                numbers = np.concatenate([postings[start:end] for start, end in bounds])
                numbers &= _SPAN
                found, counts = _tally(numbers.view(np.intp), file.end - file.first, least)
                ranked.append(found + file.first - (counts << 48))
        if not ranked:
            return _NONE, _NONE
        best = np.sort(np.concatenate(ranked))
        return best & 2**48 - 1, -(best >> 48)

    def merge(self, alive: int, living: Callable[[int], Places], at_least: int = 1) -> None:
        """Merge the latest files, `at_least` so many, or all of them if most of their documents are gone.

        `alive` is how many documents exist, and `living` gives their numbers from a given one on.
        """
        start, size = len(self._files), 0
        for file in reversed(self._files):
            is_due = len(self._files) - start < at_least
            is_worth_it = is_due or file.size <= _GROWTH * size or self.documents > 2 * alive
            if not is_worth_it or self._files[-1].end - file.first > _SPAN:
                break
            start, size = start - 1, size + max(1, file.size)
        files = self._files
        if start < len(files) - 1 or (start < len(files) and self.documents > 2 * alive):
            first, end = files[start].first, files[-1].end
            is_alive = np.zeros(end - first, np.bool_)
            is_alive[living(first) - first] = True
            merged = _write(self._folder, self._merged(start, is_alive), first, end, int(is_alive.sum()))
            _publish(self._folder, [*files[:start], merged])

    def remove_others(self) -> None:
        """Delete the files that were merged away or never listed. The caller holds the writer's lock."""
        for path in self._folder.glob("*.postings"):
            if all(path.name != file.name for file in self._files):
                with suppress(PermissionError):  # Windows keeps a file that a reader has mapped
                    path.unlink()

    def _merged(self, start: int, is_alive: NDArray[np.bool_]) -> Iterator[Hashes]:
        """In slices by key, which are of one size since keys are hashes."""
        files, arrays = self._files[start:], []
        for contents in self._contents[start:]:
            contents.check_all()  # or else the merged file would give the damage a good checksum
            arrays.append(contents.values)
        slices = sum(file.size for file in files) // _IN_MEMORY + 1
        edges = np.array([(2**_KEY_BITS * n // slices) << _NUMBER_BITS for n in range(slices)], np.uint64)
        parts = [np.split(postings, postings.searchsorted(edges[1:])) for postings in arrays]
        for pieces in zip(*parts, strict=True):
            merged = np.concatenate(
                [piece + (file.first - files[0].first) for piece, file in zip(pieces, files, strict=True)]
            )
            if not is_alive.all():
                merged = merged[is_alive[merged & _SPAN]]
            merged.sort()
            yield merged


class PostingsWriter:
    """The postings of documents being added. Nobody sees them until `publish`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, listed(folder)
        self._waiting: list[Hashes] = []
        self._end = self._first
        self._size = 0
        self.files_written = 0

    def add(self, entries: Sequence[Entry]) -> range:
        """Returns the numbers that the entries get."""
        if entries and self._size > _IN_MEMORY:
            self._spill()
        numbers = range(self._end, self._end + len(entries))
        self._end = numbers.stop
        owners = np.arange(numbers.start - self._first, numbers.stop - self._first, dtype=np.uint64)
        postings = []
        for field in KEY_FIELDS:
            keys, starts = key_numbers([entry.tokens(field) for entry in entries])
            postings.append(_in_field(field, keys) | owners.repeat(np.diff(starts)))
        self._waiting += postings
        self._size += sum(map(len, postings)) + len(entries)
        return numbers

    def publish(self) -> None:
        if self._end > self._first:
            self._spill()
            _publish(self._folder, self._files)

    @property
    def _first(self) -> int:
        return self._files[-1].end if self._files else 0

    def _spill(self) -> None:
        postings = np.concatenate([np.zeros(0, np.uint64), *self._waiting])
        postings.sort()
        first, end = self._first, self._end
        file = _write(self._folder, iter([postings[is_new(postings)]]), first, end, end - first)
        self._files, self._waiting, self._size = [*self._files, file], [], 0
        self.files_written += 1


def _in_field(field: str, keys: Hashes) -> Hashes:
    """Each field has other keys for the same tokens."""
    keys = keys + ((zlib.crc32(field.encode()) >> 8) << 8 * KEY_CHARACTERS)
    keys *= ODD
    keys >>= _NUMBER_BITS
    keys <<= _NUMBER_BITS
    return keys


def _tally(numbers: Places, span: int, least: int) -> tuple[Places, Places]:
    """The numbers that occur at least `least` times, and how often."""
    if 8 * len(numbers) > span:
        counts = np.bincount(numbers)
        kept = (counts >= least).nonzero()[0]
        return kept, counts.take(kept)
    numbers.sort()
    firsts, counts = stretches(numbers)
    kept = (counts >= least).nonzero()[0]
    return numbers.take(firsts.take(kept)), counts.take(kept)


def listed(folder: Path) -> list[PostingsFile]:
    """Raises ValueError if the list is damaged."""
    try:
        stored = orjson.loads(read(folder / LIST))
        if isinstance(stored, dict):  # format 2 had the bare list
            if stored["checksum"] != zlib.crc32(orjson.dumps(stored["files"])):
                raise ValueError(f"{LIST} does not match its checksum")
            stored = stored["files"]
        return [PostingsFile(*file) for file in stored]
    except FileNotFoundError:
        return []
    except (LookupError, TypeError):
        raise ValueError(f"{LIST} is no list of files") from None


def _publish(folder: Path, files: Sequence[PostingsFile]) -> None:
    rows = list(map(tuple, files))
    put(folder / LIST, [orjson.dumps({"files": rows, "checksum": zlib.crc32(orjson.dumps(rows))})])


def _write(folder: Path, pieces: Iterator[Hashes], first: int, end: int, documents: int) -> PostingsFile:
    path, size, checksum = folder / f"{os.urandom(8).hex()}.postings", 0, 0

    def counted() -> Iterator[Hashes]:
        nonlocal size
        for piece in pieces:
            size += len(piece)
            yield piece

    def summed() -> Iterator[memoryview]:
        nonlocal checksum
        for data in with_checksums(counted()):
            checksum = zlib.crc32(data, checksum)
            yield data

    put(path, summed())
    return PostingsFile(path.name, first, end, documents, size, checksum)
