"""Hashes as the ASCII tokens that engines index. A server stores them too, so each character counts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from esdup.text.hashing import LOW_BYTES, Hashes, Places, eights, is_new, starts_of

KEY_CHARACTERS = 5
"""They hold 32.5 bits. One more would make a server's index a twentieth larger, and chance hits rarer."""

KEY_WIDTH = KEY_CHARACTERS + 1
"""A key and the space after it."""

_KEY_ALPHABET = np.frombuffer(bytes(range(33, 127)).translate(None, b'"\\') * 3, np.uint8)[:256]

# Words and grams have tokens of up to six characters, each worked on as a byte of one number.
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_ \n".ljust(256)
_ABSENT = b"\xff"
_KEPT, _FILLED = LOW_BYTES[:7] & 0x3F3F_3F3F_3F3F, LOW_BYTES[6] ^ LOW_BYTES[:7]
_SPACE = np.uint64(0xFF40 << 48)
_LINE_FEED = np.uint64(0xFFFF_FFFF_FF41)


def cut(hashes: Hashes, characters: int | Places) -> Hashes:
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
    digits = hashes.astype("<u8", copy=False).view(np.uint8).reshape(-1, 8)
    characters = _KEY_ALPHABET.take(digits[:, :KEY_WIDTH])
    characters[:, -1] = ord(" ")
    spelled, cuts = characters.tobytes().decode("ascii"), (bounds * KEY_WIDTH).tolist()
    return [spelled[start:end] for start, end in pairwise(cuts)]


def key_numbers(texts: Sequence[str]) -> tuple[Hashes, Places]:
    """Spelled keys as one number each, and where each text's begin. A last key may lack its space."""
    counts = [-(-len(keys) // KEY_WIDTH) for keys in texts]
    spelled = "".join(keys.ljust(count * KEY_WIDTH) for keys, count in zip(texts, counts, strict=True))
    numbers = eights(spelled.encode("ascii", "replace"))[::KEY_WIDTH] & LOW_BYTES[KEY_CHARACTERS]
    return numbers, starts_of(counts)


def spell_distinct(tokens: Hashes, owners: Places, count: int) -> list[str]:
    """For each of `count` texts, the tokens that it owns, once each."""
    # The line feed that ends a text has to sort after its tokens, so it gets a bit of its own.
    ends = np.arange(1, 2 * count, 2, dtype=np.uint64) << 48 | _LINE_FEED
    owned = np.concatenate([tokens | owners.astype(np.uint64) << 49, ends])
    owned.sort()
    return spell(owned[is_new(owned)] & LOW_BYTES[6]).split("\n ")[:-1]
