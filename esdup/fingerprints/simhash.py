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

# The vote of each byte value on each of its bits.
_VOTES = (np.arange(256)[:, None] >> np.arange(8) & 1) * 2.0 - 1


def simhashes(words: Words) -> Hashes:
    """The 64-bit SimHash of each text. Weights are whole numbers, so the sums are exact."""
    count = len(words.bounds) - 1
    # Tallying weights by byte value visits a word 8 times and not 64; short texts have too few to repay it.
    bits = 8 if len(words.hashes) > 64 * count else 4
    rows, weights = owners_of(words.bounds) << bits, words.weights.astype(np.float64)
    values = words.hashes.view(np.int64)
    tallies = [
        np.bincount(rows | values >> shift & 2**bits - 1, weights, count << bits)
        for shift in range(0, 64, bits)
    ]
    sums = np.stack(tallies).reshape(-1, 2**bits) @ _VOTES[: 2**bits, :bits]
    is_set = sums.reshape(-1, count, bits).transpose(1, 0, 2).reshape(count, 64) > 0
    return np.packbits(is_set, axis=1, bitorder="little").view("<u8")[:, 0]


def bands(hashes: Hashes) -> Hashes:
    """BANDS keys for each hash, one row a hash."""
    return mix((hashes[:, None] & _BAND_MASKS) ^ _BAND_SALTS)
