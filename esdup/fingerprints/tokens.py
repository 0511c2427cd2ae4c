"""Hashes as the short ASCII tokens that engines index. A server stores them too, so each character counts."""

from itertools import pairwise

import numpy as np

from esdup.text.hashing import LOW_BYTES, Hashes, Places, eights, is_new

WIDTH, KEY_BITS = 7, 36
"""A key is six characters and a space."""

# A token is worked on as one number: a byte for each character, or _ABSENT where it has fewer than six.
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_ \n".ljust(256)
_DIGITS = bytes.maketrans(_ALPHABET[:64], bytes(range(64)))
_ABSENT = b"\xff"
_KEPT, _FILLED = LOW_BYTES[:7] & 0x3F3F_3F3F_3F3F, LOW_BYTES[6] ^ LOW_BYTES[:7]
_SPACE = np.uint64(0xFF40 << 48)
_LINE_FEED = np.uint64(0xFFFF_FFFF_FF41)


def cut(hashes: Hashes, characters: int | Places = 6) -> Hashes:
    """Tokens of this many characters, six bits each."""
    tokens: Hashes = hashes & _KEPT[characters] | _FILLED[characters]
    return tokens


def numerals(numbers: Places) -> Hashes:
    """The shortest tokens that tell these numbers, of up to 24 bits, apart."""
    digits = numbers & 63 | numbers << 2 & 63 << 8 | numbers << 4 & 63 << 16 | numbers << 6 & 63 << 24
    return cut(digits.view(np.uint64), 1 + (numbers >= 64) + (numbers >= 64**2) + (numbers >= 64**3))


def spell(tokens: Hashes) -> str:
    """Each token, followed by a space."""
    return (tokens | _SPACE).astype("<u8", copy=False).tobytes().translate(_ALPHABET, _ABSENT).decode("ascii")


def spell_keys(hashes: Hashes, bounds: Places) -> list[str]:
    """The keys of each text, whose hashes run from one bound to the next."""
    spelled, cuts = spell(hashes & _KEPT[6]), (bounds * WIDTH).tolist()
    return [spelled[start:end] for start, end in pairwise(cuts)]


def read_keys(keys: str) -> Hashes:
    """A number of KEY_BITS for each key."""
    digits = eights(keys.encode().translate(_DIGITS))[::WIDTH]
    pairs = digits & 0x003F_003F_003F | digits >> 2 & 0x0FC0_0FC0_0FC0
    return (pairs & 0xFFF | pairs >> 4 & 0xFFF_000 | pairs >> 8 & 0xFFF_000_000).view(np.uint64)


def spell_distinct(tokens: Hashes, owners: Places, count: int) -> list[str]:
    """For each of `count` texts, the tokens that it owns, once each."""
    # The line feed that ends a text has to sort after its tokens, so it gets a bit of its own.
    ends = np.arange(1, 2 * count, 2, dtype=np.uint64) << 48 | _LINE_FEED
    owned = np.concatenate([tokens | owners.astype(np.uint64) << 49, ends])
    owned.sort()
    return spell(owned[is_new(owned)] & LOW_BYTES[6]).split("\n ")[:-1]
