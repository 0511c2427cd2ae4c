"""A growing table of sketches that names, for each new text, the earlier ones that resemble it."""

import numpy as np

from esdup.fingerprints.sketch import BANDS, BINS, Sketches, Values, band_keys
from esdup.text.hashing import Places, is_new

_AGREEMENT = BINS // 3
"""The bins in which two sketches must agree. Fewer finds heavier edits and judges more strangers."""

_LOAD = 0.4
"""The table doubles past this many keys for each slot."""

_FIRST_SLOTS, _CHUNK = 2**22, 2**15


class Neighbours:
    """A slot keeps only the last row that fell into it, and no key.

    So a crowded band costs no more than any other, and 100,000 copies no more than 100,000 different
    texts. A row that loses a slot is still found through its other bands.
    """

    def __init__(self) -> None:
        self._slots = np.zeros(_FIRST_SLOTS, np.int32)
        self._values: Values = np.zeros((1024, BINS), np.uint16)
        self._owners = np.zeros(1024, np.int32)
        self._rows = 1  # row 0 marks an empty slot

    def add(self, sketches: Sketches, first: int) -> dict[int, list[int]]:
        """Store the sketches of texts numbered from `first`. Gives each one's neighbours, closest first."""
        rows = self._append(sketches, first)
        slots = self._slots_of(rows)
        ordered = np.sort(slots << 32 | rows[:, None], axis=None)
        is_repeat = ~is_new(ordered >> 32)
        in_batch = ordered & 0xFFFFFFFF
        pairs = np.concatenate(
            [
                (rows[:, None] << 32 | self._slots[slots]).ravel(),
                in_batch[is_repeat] << 32 | in_batch[is_repeat.nonzero()[0] - 1],
            ]
        )
        self._slots[slots] = rows[:, None]
        pairs = np.sort(pairs[pairs & 0xFFFFFFFF != 0])
        pairs = pairs[is_new(pairs)]
        later, earlier = pairs >> 32, pairs & 0xFFFFFFFF
        agreement = (self._values[later] == self._values[earlier]).sum(axis=1)
        close = ((agreement >= _AGREEMENT) & (self._owners[later] != self._owners[earlier])).nonzero()[0]
        close = close[(-agreement[close]).argsort(kind="stable")]
        found: dict[int, list[int]] = {}
        for text, other in zip(
            self._owners[later[close]].tolist(), self._owners[earlier[close]].tolist(), strict=True
        ):
            found.setdefault(text, []).append(other)
        return found

    def _append(self, sketches: Sketches, first: int) -> Places:
        start, end = self._rows, self._rows + len(sketches.owners)
        if end > len(self._owners):
            self._values.resize((end * 5 // 4, BINS), refcheck=False)
            self._owners.resize(end * 5 // 4, refcheck=False)
        if end * BANDS > _LOAD * len(self._slots):
            self._slots = np.zeros(1 << int(end * BANDS / _LOAD).bit_length(), np.int32)
            for chunk in range(1, start, _CHUNK):
                rows = np.arange(chunk, min(chunk + _CHUNK, start))
                self._slots[self._slots_of(rows)] = rows[:, None]
        self._values[start:end], self._owners[start:end], self._rows = (
            sketches.values,
            sketches.owners + first,
            end,
        )
        return np.arange(start, end)

    def _slots_of(self, rows: Places) -> Places:
        return (band_keys(self._values[rows]) & len(self._slots) - 1).view(np.intp)
