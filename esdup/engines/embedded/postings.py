"""Which documents hold each key, as sorted arrays in files that never change.

Keys are random and nearly all distinct, so a term dictionary gains nothing on them, and takes twenty
times as long to build as a sort. A posting is a key above its document's number. Numbers are never used
again, and one that tantivy does not know belongs to a document that was deleted or never committed.
"""

import mmap
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from esdup.engines.base import KEY_FIELDS, Entry
from esdup.engines.embedded.files import put
from esdup.fingerprints.tokens import KEY_CHARACTERS
from esdup.text.hashing import LOW_BYTES, ODD, Hashes, Places, eights, is_new, starts_of, stretches

_KEY_BITS, _NUMBER_BITS = 36, 28
_SPAN = 2**_NUMBER_BITS - 1
"""A run counts documents from its own first, so it spans at most this many."""

_WIDTH = KEY_CHARACTERS + 1
_IN_MEMORY = 2**23
"""How many postings are sorted at once."""

_GROWTH = 4
"""Runs are merged until each is this many times all the later ones. More means fewer to search."""


class Run(NamedTuple):
    """A file with the postings of the documents numbered from `first` up to `end`."""

    name: str
    first: int
    end: int
    documents: int
    size: int


class Postings:
    """The runs that `postings.json` listed when this was made. It stays whole when they are merged away."""

    def __init__(self, folder: Path, runs: list[Run]) -> None:
        self._folder, self._runs = folder, runs
        self._documents = sum(run.documents for run in runs)
        self._arrays = [_mapped(folder, run) for run in runs]

    @classmethod
    def covering(cls, folder: Path, documents: int) -> "Postings | None":
        """None if a file is lost or cut short, so that some of this many documents have no postings."""
        tried = None
        while (runs := _listed(folder)) != tried:
            with suppress(FileNotFoundError, ValueError):  # a merge may have just replaced a run
                return cls(folder, runs) if sum(run.documents for run in runs) >= documents else None
            tried = runs
        return None

    def holders(self, field: str, tokens: str, least: int) -> Places:
        """The numbers that hold at least `least` of the tokens: those with the most first, then by age."""
        keys = _keys(field, tokens)
        keys.sort()
        keys = keys[is_new(keys)]
        ranked = [np.zeros(0, np.intp)]
        for run, postings in zip(self._runs, self._arrays, strict=True):
            bounds = zip(*postings.searchsorted([keys, keys | _SPAN]).tolist(), strict=True)
            if lists := [postings[start:end] for start, end in bounds if start < end]:
                numbers = np.concatenate(lists).view(np.intp)
                numbers &= _SPAN
                numbers, counts = _tally(numbers, run.end - run.first, least)
                ranked.append(numbers + run.first - (counts << 48))
        return np.sort(np.concatenate(ranked)) & 2**48 - 1

    def tidy(self, alive: int, living: Callable[[int], Places]) -> None:
        """Merge the latest runs, or all of them if most of their documents are gone.

        `alive` is how many documents exist, and `living` gives their numbers from a given one on.
        """
        start, size = len(self._runs), 0
        for run in reversed(self._runs):
            is_worth_it = not size or run.size <= _GROWTH * size or self._documents > 2 * alive
            if not is_worth_it or self._runs[-1].end - run.first > _SPAN:
                break
            start, size = start - 1, size + max(1, run.size)
        runs = self._runs
        if start < len(runs) - 1 or (start < len(runs) and self._documents > 2 * alive):
            first, end = runs[start].first, runs[-1].end
            is_alive = np.zeros(end - first, np.bool_)
            is_alive[living(first) - first] = True
            merged = _write(self._folder, self._merged(start, is_alive), first, end, int(is_alive.sum()))
            _publish(self._folder, runs := [*runs[:start], merged])
        for file in self._folder.glob("*.postings"):
            if all(file.name != run.name for run in runs):
                with suppress(PermissionError):  # Windows keeps a file that a reader has mapped
                    file.unlink()

    def _merged(self, start: int, is_alive: NDArray[np.bool_]) -> Iterator[Hashes]:
        """In slices by key, which are of one size since keys are hashes."""
        runs, arrays = self._runs[start:], self._arrays[start:]
        slices = sum(run.size for run in runs) // _IN_MEMORY + 1
        edges = np.array([(2**_KEY_BITS * n // slices) << _NUMBER_BITS for n in range(slices)], np.uint64)
        parts = [np.split(postings, postings.searchsorted(edges[1:])) for postings in arrays]
        for pieces in zip(*parts, strict=True):
            merged = np.concatenate(
                [piece + (run.first - runs[0].first) for piece, run in zip(pieces, runs, strict=True)]
            )
            if not is_alive.all():
                merged = merged[is_alive[merged & _SPAN]]
            merged.sort()
            yield merged


class Draft:
    """The postings of documents being added. Nobody sees them until `publish`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._runs = folder, _listed(folder)
        self._waiting: list[Hashes] = []
        self._end = self._first
        self._size = 0

    def add(self, entries: Sequence[Entry]) -> range:
        """Returns the numbers that the entries get."""
        if entries and self._size > _IN_MEMORY:
            self._spill()
        numbers = range(self._end, self._end + len(entries))
        owners = np.arange(numbers.start - self._first, numbers.stop - self._first, dtype=np.uint64)
        postings = []
        for field in KEY_FIELDS:
            tokens = [entry.fields.get(field, "") for entry in entries]
            # Rounded up, since the journal of an index that is about to be rebuilt may have other keys.
            counts = np.diff(-(-starts_of(list(map(len, tokens))) // _WIDTH))
            postings.append(_keys(field, "".join(tokens)) | owners.repeat(counts))
        self._waiting += postings
        self._end = numbers.stop
        self._size += sum(map(len, postings)) + len(entries)
        return numbers

    def publish(self) -> None:
        if self._end > self._first:
            self._spill()
            _publish(self._folder, self._runs)

    @property
    def _first(self) -> int:
        return self._runs[-1].end if self._runs else 0

    def _spill(self) -> None:
        postings = np.concatenate(self._waiting)
        postings.sort()
        first, end = self._first, self._end
        run = _write(self._folder, iter([postings[is_new(postings)]]), first, end, end - first)
        self._runs, self._waiting, self._size = [*self._runs, run], [], 0


def _keys(field: str, tokens: str) -> Hashes:
    """Each field has other keys for the same tokens."""
    keys: Hashes = eights(tokens.encode())[::_WIDTH] & LOW_BYTES[KEY_CHARACTERS]
    keys += KEY_FIELDS.index(field) << 8 * KEY_CHARACTERS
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


def _listed(folder: Path) -> list[Run]:
    try:
        return [Run(*run) for run in orjson.loads((folder / "postings.json").read_bytes())]
    except (FileNotFoundError, ValueError):
        return []


def _publish(folder: Path, runs: Sequence[Run]) -> None:
    put(folder / "postings.json", [orjson.dumps(list(map(tuple, runs)))])


def _write(folder: Path, pieces: Iterator[Hashes], first: int, end: int, documents: int) -> Run:
    path = folder / f"{os.urandom(8).hex()}.postings"
    put(path, (piece.astype("<u8", copy=False).data for piece in pieces))
    return Run(path.name, first, end, documents, path.stat().st_size // 8)


def _mapped(folder: Path, run: Run) -> Hashes:
    if not run.size:
        return np.zeros(0, np.uint64)
    with (folder / run.name).open("rb") as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), "<u8", run.size)
