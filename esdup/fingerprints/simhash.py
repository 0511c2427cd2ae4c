"""SimHash over weighted words, and the bands under which close hashes meet."""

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
BANDS = len(_BAND_MASKS)


def simhashes(words: Words) -> Hashes:
    """The 64-bit SimHash of each text. Weights are whole numbers, so the sums are exact."""
    count = len(words.bounds) - 1
    # Tallying weights by byte value visits a word 8 times and not 64; short texts have too few to repay it.
    bits = 8 if len(words.hashes) > 64 * count else 4
    owners, weights, values = (
        owners_of(words.bounds),
        words.weights.astype(np.float64),
        words.hashes.view(np.int64),
    )
    tallies = np.stack(
        [
            np.bincount((values >> shift & 2**bits - 1) * count + owners, weights, count << bits)
            for shift in range(0, 64, bits)
        ]
    ).reshape(64 // bits, 2**bits, count)
    is_set = np.empty((count, 64 // bits, bits), np.bool_)
    for bit in reversed(range(bits)):
        without, with_bit = tallies[:, : 2**bit], tallies[:, 2**bit :]
        is_set[:, :, bit] = ((with_bit - without).sum(axis=1) > 0).T
        tallies = without + with_bit
    return np.packbits(is_set.reshape(count, 64), axis=1, bitorder="little").view("<u8")[:, 0]


def bands(hashes: Hashes) -> Hashes:
    """BANDS keys for each hash, one row a hash."""
    return mix((hashes[:, None] & _BAND_MASKS) ^ _BAND_SALTS)
