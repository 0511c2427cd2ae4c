"""Keys that find short texts: every two Chinese characters in a row, or every four letters."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from esdup.fingerprints.tokens import cut, spell_distinct
from esdup.text.hashing import LOW_BYTES, Hashes, Places, eights, mix, owners_of, starts_of
from esdup.text.normalise import Text

SHORT = 240
"""The weight up to which a text has too few shingles to survive edits, and so gets grams as well."""

_CHARACTERS = 4
"""In a gram's token. A hit needs many grams, so one in common by chance does no harm."""


def grams(texts: Sequence[Text]) -> tuple[Hashes, Places]:
    """The hashes of all grams, and the number of the text that each is from."""
    return _grams(tuple(text.stream for text in texts))


@lru_cache(maxsize=1)
def _grams(streams: tuple[bytes, ...]) -> tuple[Hashes, Places]:
    """Titles are sketched, indexed and looked up by their grams in turn, so the last answer is kept."""
    # Both ends are padded, so that even one character has grams.
    padded = [b"\1\1\1" + stream + b"\1\1\1\0\0" if stream else b"" for stream in streams]
    joined = b"".join(padded)
    data = np.frombuffer(joined + b"\0\0\0", np.uint8)
    first, fourth = data[:-3], data[3:]
    is_start = (first & 0xC0 != 0x80) & (first != 0) & (fourth != 0) & (data[1:-2] != 0) & (data[2:-1] != 0)
    is_wide = (first > 127) | (fourth > 127)
    places = (is_start & ((first != 1) | (data[2:-1] == 1) | ~is_wide)).nonzero()[0]
    hashes = mix(eights(joined)[places] & LOW_BYTES[4 + 2 * is_wide[places]])
    return hashes, owners_of(places.searchsorted(starts_of([len(stream) for stream in padded])))


def gram_tokens(texts: Sequence[Text]) -> list[str]:
    if not texts:
        return []
    hashes, owners = grams(texts)
    return spell_distinct(cut(hashes, _CHARACTERS), owners, len(texts))
