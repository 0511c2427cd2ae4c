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

_WORDS_AT_ONCE = 2**12
_DIGITS = {
    bits: (np.arange(0, 64, bits)[:, None], (np.arange(2**bits)[:, None] >> np.arange(bits) & 1) * 2.0 - 1)
    for bits in (4, 8)
}
"""For digits of so many bits: where each lies in a hash, and how each value votes on those bits."""


def simhashes(words: Words) -> Hashes:
    """The 64-bit SimHash of each text. Weights are whole numbers, so the sums are exact."""
    count = len(words.bounds) - 1
    # Tallying weights by byte value visits a word 8 times and not 64; short texts have too few to repay it.
    bits = 8 if len(words.hashes) > 64 * count else 4
    shifts, signs = _DIGITS[bits]
    owners, tallies = owners_of(words.bounds) * len(shifts) << bits, np.zeros(count * len(shifts) << bits)
    for start in range(0, len(owners), _WORDS_AT_ONCE):
        part = slice(start, start + _WORDS_AT_ONCE)
        slots = words.hashes[part].view(np.intp) >> shifts & 2**bits - 1
        slots += shifts // bits << bits
        slots += owners[part] - owners[start]
        weights = np.empty(slots.shape)
        weights[:] = words.weights[part]
        found = np.bincount(slots.ravel(), weights.ravel())
        tallies[owners[start] : owners[start] + len(found)] += found
    votes = tallies.reshape(count, len(shifts), 2**bits) @ signs
    return np.packbits(votes.reshape(count, 64) > 0, axis=1, bitorder="little").view("<u8")[:, 0]


def bands(hashes: Hashes) -> Hashes:
    """Ten keys for each hash, one row a hash."""
    return mix((hashes[:, None] & _BAND_MASKS) ^ _BAND_SALTS)
