"""MinHash sketches, which tell how alike two texts are without reading them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from esdup.fingerprints.grams import SHORT, grams
from esdup.text.hashing import ODD, Hashes, Places, eights, mix, starts_of
from esdup.text.normalise import Text

Table = NDArray[Any]
"""A structured array. Each use names its dtype."""

BANDS, _BINS_IN_BAND = 16, 3
"""Two texts that share half their shingles meet in some band 88% of the time; with 70%, 99.9%."""

BINS = BANDS * _BINS_IN_BAND

OPENING, ENDING = BANDS, BANDS + 1
"""After its bands, a sketch has a key for each end of its text, which the holders of one footer share."""

FIGURES = BANDS
"""A sketch of blanks has a key for its text's digits there instead."""

SKETCH = np.dtype(
    [
        ("number", np.int64),
        ("keys", np.uint32, ENDING + 1),
        ("signature", np.uint64, BINS // 16),  # four bits of each bin
        ("size", np.uint32),  # how many shingles the text has
        ("figures", np.uint32),  # a hash of its digits
    ]
)

# A short text's shingles are its grams, and a long one's are a sample of its stretches of eight bytes.
# A text near the border gets a sketch of each sort, so that it meets its copies on either side.
_BY_GRAMS, _BY_SAMPLE = SHORT * 5 // 4, SHORT * 7 // 8

_END_WEIGHT = 24
_DIGITS = b"0123456789"
_NO_DIGITS = bytes(range(256)).translate(None, _DIGITS)
_EMPTY = np.uint64(2**64 - 1)
_PERMUTATIONS = (mix(np.arange(1, BINS + 1, dtype=np.uint64)).astype(np.uint32) | 1)[:, None]
_PRODUCTS_TOGETHER = 100_000
_NIBBLES = np.uint64(0x1111_1111_1111_1111)


class Shingles(NamedTuple):
    """The shingles for some sketches."""

    hashes: Hashes
    starts: Places
    """Where each sketch's hashes start, and last, where they all end."""
    owners: Places
    """For each sketch, the number of its text. An empty text has none."""
    short: int
    """How many of the sketches, the first ones, are of grams."""

    def where(self, is_kept: NDArray[np.bool_]) -> "Shingles":
        places = is_kept.nonzero()[0]
        return self._replace(hashes=self.hashes[places], starts=places.searchsorted(self.starts))


def shingles(texts: Sequence[Text]) -> Shingles:
    short = [number for number, text in enumerate(texts) if 0 < text.weight <= _BY_GRAMS]
    long = [number for number, text in enumerate(texts) if text.weight > _BY_SAMPLE]
    hashes, starts = np.zeros(0, np.uint64), np.zeros(1, np.intp)
    if short:
        hashes, owners = grams([texts[number] for number in short])
        starts = owners.searchsorted(np.arange(len(short) + 1))
    if long:
        sampled, own_starts = _sampled_shingles([texts[number] for number in long])
        starts = np.concatenate([starts[:-1], own_starts + len(hashes)])
        hashes = np.concatenate([hashes, sampled])
    return Shingles(hashes, starts, np.array(short + long, np.intp), len(short))


def sketch(
    found: Shingles, numbers: Places, salts: Hashes, texts: Sequence[Text], *, of_blanks: bool = False
) -> Table:
    """A SKETCH table. `numbers` and `salts` go with `texts`; texts with different salts share no key."""
    count, salts = len(found.owners), salts[found.owners, None]
    figures = mix(_figures(texts)[found.owners] + salts[:, 0])
    hashes, starts = found.hashes, found.starts
    if of_blanks:  # the digits are one more shingle, since a sample of shingles may miss a short blank
        hashes, starts = np.insert(hashes, starts[:-1], figures), starts + np.arange(count + 1)
    small = count if of_blanks else found.short
    edge = starts[small]
    lowest = np.concatenate(
        [
            _minhash(hashes[:edge], starts[:small]),
            _one_permutation_minhash(hashes[edge:], starts[small:] - edge),
        ]
    )
    bins = mix(lowest + salts)
    # A band takes bins far apart, since an empty bin has its neighbour's value.
    first, second, third = bins.reshape(count, _BINS_IN_BAND, BANDS).transpose(1, 0, 2)
    made = np.zeros(count, SKETCH)
    made["number"] = numbers[found.owners]
    made["keys"][:, :BANDS] = mix((first * ODD + second) * ODD + third)
    made["figures"] = figures
    if of_blanks:
        made["keys"][:, FIGURES] = figures
    else:
        ends = _ends(texts)[found.owners] + salts
        ends[: found.short] += 1  # the two sorts of sketch cannot be compared, so they must not meet
        made["keys"][:, BANDS:] = mix(ends)
    nibbles = bins.astype(np.uint8) & 15
    made["signature"] = (nibbles[:, ::2] | nibbles[:, 1::2] << 4).view("<u8")
    made["size"] = np.diff(starts)
    return made


def jaccard(ours: Hashes, theirs: Hashes) -> NDArray[np.float32]:
    """From pairs of signatures, an estimate of the share of their shingles that both texts have."""
    differing = ours ^ theirs
    differing |= differing >> 2
    differing |= differing >> 1
    counts = np.bitwise_count(differing & _NIBBLES)
    # One in 16 of the bins that differ has the same four bits by chance.
    return np.asarray(1 - sum(counts.T) * np.float32(16 / 15 / BINS))


def _sampled_shingles(texts: Sequence[Text]) -> tuple[Hashes, Places]:
    """A quarter of the stretches of eight bytes, chosen by their hashes, and where each text's start."""
    hashes = eights(bytes(7).join([*(text.stream for text in texts), b""])) * ODD
    starts = starts_of([text.weight + 7 for text in texts])
    is_kept = hashes < 1 << 62
    is_kept[starts[1:, None] - np.arange(1, 15)] = False
    is_kept[starts[:-1]] = True
    places = is_kept.nonzero()[0]
    return mix(hashes.take(places)), places.searchsorted(starts)


def _figures(texts: Sequence[Text]) -> Hashes:
    return np.array([xxh3_64_intdigest(text.stream.translate(None, _NO_DIGITS)) for text in texts], np.uint64)


def _ends(texts: Sequence[Text]) -> Hashes:
    """A hash of each text's opening and one of its ending, without digits, since dates and counters vary."""
    ends = b"".join(
        text.stream[: 2 * _END_WEIGHT].translate(None, _DIGITS)[:_END_WEIGHT].ljust(_END_WEIGHT)
        + text.stream[-2 * _END_WEIGHT :].translate(None, _DIGITS)[-_END_WEIGHT:].ljust(_END_WEIGHT)
        for text in texts
    )
    first, second, third = np.frombuffer(ends, "<u8").reshape(-1, 2, 3).transpose(2, 0, 1)
    return mix(mix(mix(first) + second) + third)


def _minhash(hashes: Hashes, starts: Places) -> Hashes:
    """Each bin has the lowest of a text's hashes under a permutation of its own."""
    lowest, halves = np.empty((BINS, len(starts)), np.uint32), (hashes >> 32).astype(np.uint32)
    together = 1 + _PRODUCTS_TOGETHER // (len(hashes) + 1)
    for first in range(0, BINS if len(starts) else 0, together):
        bins = slice(first, first + together)
        np.minimum.reduceat(_PERMUTATIONS[bins] * halves, starts, axis=1, out=lowest[bins])
    return lowest.T.astype(np.uint64, order="C")


def _one_permutation_minhash(hashes: Hashes, starts: Places) -> Hashes:
    """Each hash goes to one bin, and an empty bin borrows from the next. Faster, but poor for few hashes."""
    count = len(starts) - 1
    lowest, bins = np.full(count * BINS, _EMPTY), np.arange(0, count * BINS, BINS).repeat(np.diff(starts))
    bins += hashes.astype(np.uint16).astype(np.int32) * BINS >> 16
    np.minimum.at(lowest, bins, hashes)
    rows = lowest.reshape(count, BINS)
    lenders = np.where(rows == _EMPTY, np.uint8(2 * BINS), np.arange(BINS, dtype=np.uint8))
    lenders[:, -1] = np.minimum(lenders[:, -1], lenders.min(axis=1) + BINS)
    lenders = np.minimum.accumulate(lenders[:, ::-1], axis=1)[:, ::-1] % BINS
    return lowest.take(lenders + np.arange(0, count * BINS, BINS)[:, None])
