"""Hashes as the short ASCII tokens that engines index."""

from itertools import pairwise

import numpy as np

from esdup.text.hashing import Hashes, Places, is_new

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_ ".ljust(256)
_SIX_BY_SIX_BITS = np.uint64(0x3F3F_3F3F_3F3F)
_SPACE_AND_FILLER = np.uint64(0xFF40 << 48)
WIDTH = 7
"""Six characters, which hold 36 bits, and a space."""


def spell(hashes: Hashes) -> str:
    """A token for each hash, each followed by a space."""
    digits = (hashes & _SIX_BY_SIX_BITS | _SPACE_AND_FILLER).astype("<u8", copy=False)
    return digits.tobytes().translate(_ALPHABET, b"\xff").decode("ascii")


def spell_each(hashes: Hashes, bounds: Places) -> list[str]:
    """The tokens of each text, whose hashes run from one bound to the next."""
    spelled, cuts = spell(hashes), (bounds * WIDTH).tolist()
    return [spelled[start:end] for start, end in pairwise(cuts)]


def spell_distinct(hashes: Hashes, owners: Places, count: int) -> list[str]:
    """For each of `count` texts, the tokens of the hashes that it owns, once each."""
    owned = hashes & _SIX_BY_SIX_BITS
    owned |= owners.astype(np.uint64) << 48
    owned.sort()
    owned = owned[is_new(owned)]
    return spell_each(owned, owned.searchsorted(np.arange(count + 1, dtype=np.uint64) << 48))
