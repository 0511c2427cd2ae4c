"""MinHash sketches of whole texts, which find a text's likely duplicates without a search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from esdup.fingerprints.grams import SHORT, grams
from esdup.text.hashing import ODD, Hashes, Places, eights, mix, owners_of, starts_of
from esdup.text.normalise import Text

BANDS, _ROWS = 16, 3
"""Two texts that share half their pieces meet in some band 88% of the time; with 70%, 99.9%."""

BINS = BANDS * _ROWS

# Short texts are sketched by their grams and long ones by a sample of longer pieces. A text near the
# border is sketched both ways, so that it meets its copies on either side.
_BY_GRAMS, _BY_PIECES = SHORT * 5 // 4, SHORT * 7 // 8
_EMPTY = np.uint64(2**64 - 1)
_BAND_SALTS = mix(np.arange(1, BANDS + 1, dtype=np.uint64))

Values = NDArray[np.uint16]


class Sketches(NamedTuple):
    """Up to two rows for each text, in the order of the texts. An empty text has none."""

    values: Values
    owners: Places


def sketch(texts: Sequence[Text], tenants: Sequence[str]) -> Sketches:
    """Texts with different tenants get unrelated sketches."""
    short = [number for number, text in enumerate(texts) if 0 < text.weight <= _BY_GRAMS]
    long = [number for number, text in enumerate(texts) if text.weight > _BY_PIECES]
    lowest = np.concatenate(
        [
            _lowest(*features([texts[number] for number in numbers]), len(numbers))
            for features, numbers in ((grams, short), (_pieces, long))
            if numbers
        ]
        or [np.zeros((0, BINS), np.uint64)]
    )
    owners = np.array(short + long, np.intp)
    salts = [xxh3_64_intdigest(tenant.encode()) for tenant in tenants]
    order = owners.argsort(kind="stable")
    owners = owners[order]
    return Sketches(mix(lowest[order] + np.array(salts, np.uint64)[owners, None]).astype(np.uint16), owners)


def band_keys(values: Values) -> Hashes:
    """BANDS keys for each row. A band takes bins far apart, since neighbours may hold the same value."""
    first, second, third = values.reshape(-1, _ROWS, BANDS).transpose(1, 0, 2).astype(np.uint64)
    return mix((first << 32 | second << 16 | third) + _BAND_SALTS)


def _pieces(texts: Sequence[Text]) -> tuple[Hashes, Places]:
    hashes = eights(b"".join(text.stream + bytes(7) for text in texts)) * ODD
    starts = starts_of([text.weight + 7 for text in texts])
    is_kept = hashes < 1 << 62
    is_kept[starts[1:, None] - np.arange(1, 15)] = False
    is_kept[starts[:-1]] = True
    places = is_kept.nonzero()[0]
    return mix(hashes[places]), owners_of(places.searchsorted(starts))


def _lowest(hashes: Hashes, owners: Places, count: int) -> Hashes:
    """One-permutation MinHash: each hash goes to one bin, and an empty bin borrows from the next."""
    lowest = np.full(count * BINS, _EMPTY)
    np.minimum.at(lowest, owners * BINS + ((hashes & 0xFFFF) * BINS >> 16).view(np.intp), hashes)
    rows = lowest.reshape(count, BINS)
    lenders = np.where(rows == _EMPTY, 2 * BINS, np.arange(BINS))
    lenders[:, -1] = np.minimum(lenders[:, -1], lenders.min(axis=1) + BINS)
    return np.take_along_axis(rows, np.minimum.accumulate(lenders[:, ::-1], axis=1)[:, ::-1] % BINS, axis=1)
