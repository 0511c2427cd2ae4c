"""NumPy kernels for hashing. They use integers only, so every platform gives the same keys."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Places = NDArray[np.intp]

# NumPy takes an array of no dimensions faster than a scalar, which a single query notices.
ODD, _OTHER_ODD, _HALF = (np.array(n, np.uint64) for n in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 32))
LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
"""The mask that keeps the first `count` of eight bytes."""

_LOW_CHARACTERS = LOW_BYTES[::2].copy()

SORTED_FROM = 400
"""So many values are looked up faster in order."""


def eights(data: bytes) -> Hashes:
    """For each position in `data`, the eight bytes from there as one number, padded with zeros."""
    return np.ndarray(len(data), "<u8", data + bytes(8), strides=(1,))


def mix(values: Hashes) -> Hashes:
    """Spread every input bit over the output."""
    values = values * ODD
    values ^= values >> _HALF
    values *= _OTHER_ODD
    values ^= values >> _HALF
    return values


def starts_of(sizes: "list[int] | Places") -> Places:
    """Where each of consecutive parts starts, and last, where they end."""
    starts = np.zeros(len(sizes) + 1, np.intp)
    starts[1:] = sizes
    return np.add.accumulate(starts, out=starts)


def owners_of(starts: Places) -> Places:
    """For each item, the number of its part, given the parts' `starts_of`."""
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])


def ranges(firsts: Places, counts: Places) -> Places:
    """The numbers of each `range(first, first + count)`, one range after another."""
    starts = starts_of(counts)
    numbers: Places = (firsts - starts[:-1]).repeat(counts) + np.arange(starts[-1])
    return numbers


def is_new(values: NDArray[np.generic]) -> NDArray[np.bool_]:
    """Whether each value differs from the one before it."""
    changes = np.empty(len(values), np.bool_)
    changes[:1] = True
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def distinct_values(values: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, whose hash table is several times slower than this sort."""
    values = np.sort(values, axis=None)
    return values[is_new(values)]


def is_among(values: Hashes, ascending: Hashes) -> NDArray[np.bool_]:
    """As `np.isin`, which is several times slower, for a sorted array."""
    if not len(ascending):
        return np.zeros(len(values), np.bool_)
    if min(len(values), len(ascending)) > SORTED_FROM:
        order, is_found = values.argsort(), np.empty(len(values), np.bool_)
        is_found[order] = _is_among(values.take(order), ascending)
        return is_found
    return _is_among(values, ascending)


def _is_among(values: Hashes, ascending: Hashes) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = ascending.take(ascending.searchsorted(values), mode="clip") == values
    return found


def stretches(values: NDArray[np.generic]) -> tuple[Places, Places]:
    """Where each stretch of equal values starts, and its length."""
    changes = np.empty(len(values) + 1, np.bool_)
    changes[0] = changes[-1] = True
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    edges = changes.nonzero()[0]
    return edges[:-1], edges[1:] - edges[:-1]


def hash_words(codes: NDArray[np.unsignedinteger], starts: Places, lengths: Places) -> Hashes:
    """Hash each word by its length and its first 32 characters, four at a time."""
    halves = np.zeros(len(codes) + 4, "<u2")
    halves[:-4] = codes
    fours = np.ndarray(len(codes), "<u8", halves, strides=(2,))
    hashes = (fours[starts] & _LOW_CHARACTERS.take(lengths, mode="clip")) + lengths.view(np.uint64) * ODD
    long = (lengths > 4).nonzero()[0]
    if len(long):
        counts = np.minimum(lengths.take(long) - 1, 31) >> 2
        offsets = 4 * ranges(np.ones(len(long), np.intp), counts)
        left = lengths.take(long).repeat(counts) - offsets
        later = fours[starts.take(long).repeat(counts) + offsets] & _LOW_CHARACTERS.take(left, mode="clip")
        hashes[long] += np.add.reduceat(mix(later + offsets.view(np.uint64)), starts_of(counts)[:-1])
    return mix(hashes)
