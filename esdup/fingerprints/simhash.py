"""SimHash over words and their IDFs, and the bands under which close hashes meet."""

from itertools import combinations

import numpy as np

from esdup.text.hashing import Hashes, mix, owners_of
from esdup.text.words import Words

DISTANCE = 3
"""Two hashes that differ in at most this many bits share a band."""

# Three differing bits touch at most three of five blocks, so some pair of blocks is intact. Ten bands of
# about 26 bits collide by chance 400 times less often than four of 16.
_BLOCKS = [(1 << end) - (1 << start) for start, end in ((0, 13), (13, 26), (26, 39), (39, 52), (52, 64))]
_BAND_MASKS = np.array([one | other for one, other in combinations(_BLOCKS, 2)], np.uint64)
_BAND_SALTS = mix(_BAND_MASKS)

_VOTES = (np.arange(256)[:, None] >> np.arange(8) & 1) * 2.0 - 1
"""For each value of a byte, its vote on each bit."""


def simhashes(words: Words) -> Hashes:
    """The 64-bit SimHash of each text. IDFs are whole numbers, so the sums are exact."""
    count = len(words.bounds) - 1
    # Summing the IDFs for each value of a byte takes 8 passes over the words, where bit by bit would take 64.
    # For many short texts the tables of sums would be nearly empty, so they go by half a byte.
    bits = 8 if len(words.hashes) > 64 * (count - 16) else 4
    owners, idfs = owners_of(words.bounds) << bits, words.idfs.astype(np.float64)
    values, tallies = words.hashes.view(np.intp), np.empty((64 // bits, count << bits))
    for digit, row in enumerate(tallies):
        row[:] = np.bincount(values >> digit * bits & 2**bits - 1 | owners, idfs, count << bits)
    votes = tallies.reshape(64 // bits, count, 2**bits).swapaxes(0, 1) @ _VOTES[: 2**bits, :bits]
    return np.packbits(votes.reshape(count, 64) > 0, axis=1, bitorder="little").view("<u8")[:, 0]


def bands(hashes: Hashes) -> Hashes:
    """Ten keys for each hash, one row a hash."""
    return mix((hashes[:, None] & _BAND_MASKS) ^ _BAND_SALTS)
