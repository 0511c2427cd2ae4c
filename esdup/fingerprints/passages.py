"""Keys that find passages: winnowed shingles, and hashes of the sentences too short for those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from esdup.text.hashing import ODD, Hashes, Places, eights, is_new, mix, starts_of
from esdup.text.normalise import Text

SHINGLE = 16
"""The weight of a shingle: about five Chinese characters or three English words."""

WINDOW = 40
"""A text keeps the lowest hash of every this many shingles in a row. Wider is fewer keys, and more
chance that edits destroy all of a passage's."""

KEY_WEIGHT = WINDOW // 2
"""The weight that one stored key stands for, on average."""

GUARANTEE = SHINGLE + WINDOW - 1
"""Two texts that share a stretch of this weight always share a shingle."""

_SHORTEST_SENTENCE, _LONGEST_SENTENCE = 24, GUARANTEE + WINDOW // 2
"""A longer sentence has, as a rule, the two shingles that a long query needs to find it by."""

_SPARE_KEYS, _SPARE_SHARE = 36, 0.2
"""A query also asks for about this many of its lowest shingles, and at most this share of them. Where
edits have changed a window's lowest hash, one of these is likely to be what the source kept."""


class Keys(NamedTuple):
    """The keys of several texts in reading order. Text `n` has those from `bounds[n]` to `bounds[n + 1]`."""

    hashes: Hashes
    places: Places
    """Where in its text's stream each key begins; for a stored text, give or take half a window."""
    bounds: Places
    spares: Places
    """How many of each text's keys are only asked for, and would not be stored for it."""


def passage_keys(texts: Sequence[Text], *, for_query: bool = False) -> Keys:
    """The keys to store, or those to ask for, which include them."""
    streams = [text.stream.ljust(GUARANTEE, b"\0") for text in texts]
    starts = starts_of([len(stream) for stream in streams])
    hashes = shingle_hashes(b"".join(streams))
    shingles, places = _winnow(hashes, starts)
    spares = np.zeros(len(texts), np.intp)
    if for_query:
        windows = np.ndarray((len(hashes) - WINDOW + 1, WINDOW), hashes.dtype, hashes, strides=(8, 8))
        places += windows[places].argmin(axis=1)
        stored, places = places, _with_spares(places, hashes, starts, texts)
        added = places.searchsorted(starts) - stored.searchsorted(starts)
        shingles, spares = hashes[places], added[1:] - added[:-1]
    else:
        places += WINDOW // 2
    sentences, sentence_places = _short_sentences(texts, starts)
    places = np.concatenate([places, sentence_places])
    order = places.argsort(kind="stable")
    places = places[order]
    bounds = places.searchsorted(starts)
    places -= starts[:-1].repeat(bounds[1:] - bounds[:-1])
    return Keys(np.concatenate([mix(shingles), sentences])[order], places, bounds, spares)


def shingle_hashes(stream: bytes) -> Hashes:
    """The hash of the shingle at each position that has a whole one."""
    halves = eights(stream)[:-7] * ODD
    hashes = halves[:-8] * ODD
    hashes += halves[8:]
    return hashes


def _winnow(hashes: Hashes, starts: Places) -> tuple[Hashes, Places]:
    """The lowest hash of each window that has a new one, and where that window starts."""
    lowest, width = hashes, 1
    while width < WINDOW:
        step = min(width, WINDOW - width)
        lowest, width = np.minimum(lowest[:-step], lowest[step:]), width + step
    is_change = is_new(lowest)
    is_change[starts[:-1]] = True
    places = is_change.nonzero()[0]
    places = places[places + GUARANTEE <= starts[starts.searchsorted(places, "right")]]
    return lowest[places], places


def _with_spares(places: Places, hashes: Hashes, starts: Places, texts: Sequence[Text]) -> Places:
    is_kept = np.zeros(len(hashes), np.bool_)
    for start, text in zip(starts.tolist(), texts, strict=False):
        if text.weight >= SHINGLE:
            part = slice(start, start + text.weight - SHINGLE + 1)
            is_kept[part] = hashes[part] < int(min(_SPARE_SHARE, _SPARE_KEYS / text.weight) * 2**64)
    is_kept[places] = True
    return is_kept.nonzero()[0]


def _short_sentences(texts: Sequence[Text], starts: Places) -> tuple[Hashes, Places]:
    hashes, places = [], []
    for start, text in zip(starts.tolist(), texts, strict=False):
        for sentence in text.sentences.split(b"\n"):
            length = len(sentence)
            if _SHORTEST_SENTENCE <= length <= _LONGEST_SENTENCE:
                hashes.append(xxh3_64_intdigest(sentence))
                places.append(start)
            start += length
    return np.array(hashes, np.uint64), np.array(places, np.intp)
