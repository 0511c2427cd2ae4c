"""The records that a run has kept so far, as candidates for its later batches."""

from collections.abc import Callable

import numpy as np

from esdup.duplicates.candidates import PAIRED, all_bands, band_keys
from esdup.duplicates.describing import RECORD
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.errors import InputError
from esdup.text.hashing import Hashes, Places, distinct_values, mix, ranges

_PLACE = 2**27 - 1
"""The bits of a posting that hold a row's place. So many rows would take some 50 GB."""


class Memory:
    """Gives back the first few members of each bucket that a batch falls in. `bucket` uses no others."""

    def __init__(self, policy: Policy) -> None:
        self._within = policy.within
        self._records = _KeyedRows(RECORD, lambda records: _digest_keys(records, policy.within, [0]))
        self.sketches = _KeyedRows(SKETCH, lambda sketches: band_keys(sketches, all_bands()))
        self.blanks = _KeyedRows(SKETCH, lambda sketches: band_keys(sketches, all_bands(of_blanks=True)))
        self.has_blanks: set[int] = set()
        self.forgotten: set[int] = set()
        """The numbers of records that have since been replaced."""

    @property
    def count(self) -> int:
        """The records are numbered from 0."""
        return len(self._records.rows)

    def add(self, records: Table, sketches: Table, blanks: Table) -> None:
        """Takes records in order of number."""
        self._records.add(records)
        self.sketches.add(sketches)
        self.blanks.add(blanks)
        self.has_blanks.update(blanks["number"].tolist())

    def copies(self, records: Table) -> Table:
        """The RECORDs that have these ones' digests, at about their dates."""
        steps = [-1, 0, 1] if self._within else [0]
        return self.current(self._records.holding(_digest_keys(records, self._within, steps)))

    def records(self, numbers: Places) -> Table:
        rows = self._records.rows
        return rows[rows["number"].searchsorted(numbers)]

    def current(self, rows: Table) -> Table:
        return rows[~np.isin(rows["number"], list(self.forgotten))] if self.forgotten else rows


def _digest_keys(records: Table, within: int | None, steps: list[int]) -> Hashes:
    periods = records["date"] // within if within else np.zeros(len(records), np.int64)
    keys: Hashes = records["digest"][:, :1] + (periods[:, None] + steps).view(np.uint64)
    return keys


class _KeyedRows:
    """A growing table, with its rows' postings in a few sorted runs that are merged as they reach one size.

    A posting is a hash of a key above the place of a row. Two keys may share a hash, which only brings back
    a row that then meets no other.
    """

    def __init__(self, dtype: np.dtype[np.void], keys_of: Callable[[Table], Hashes]) -> None:
        self._keys_of, self._table, self._count = keys_of, np.zeros(0, dtype), 0
        self._runs: list[Hashes] = []

    @property
    def rows(self) -> Table:
        return self._table[: self._count]

    def add(self, rows: Table) -> None:
        start, end = self._count, self._count + len(rows)
        if end > _PLACE:
            raise InputError(f"one run can group about {_PLACE:,} records; add the rest in another")
        if end > len(self._table):
            earlier, self._table = self.rows, np.empty(2 * end, self._table.dtype)
            self._table[:start] = earlier
        self._table[start:end], self._count = rows, end
        if not len(rows):
            return
        places = np.arange(start, end, dtype=np.uint64)[:, None]
        run: Hashes = np.ravel(_hashed(self._keys_of(rows)) | places)
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
        run.sort()
        self._runs.append(run)

    def like(self, rows: Table) -> Table:
        return self.holding(self._keys_of(rows))

    def holding(self, keys: Hashes) -> Table:
        """The first PAIRED rows with each of these keys."""
        keys = distinct_values(_hashed(keys))
        wanted, found = np.full(len(keys), PAIRED), [np.zeros(0, np.intp)]
        for run in self._runs:
            starts = run.searchsorted(keys)
            hit = (run.take(starts, mode="clip") ^ keys <= _PLACE).nonzero()[0]
            counts = np.minimum(run.searchsorted(keys[hit] | _PLACE, "right") - starts[hit], wanted[hit])
            found.append(run[ranges(starts[hit], counts)].view(np.intp) & _PLACE)
            wanted[hit] -= counts
        return self._table.take(distinct_values(np.concatenate(found)))


def _hashed(keys: Hashes) -> Hashes:
    return mix(keys) & ~np.uint64(_PLACE)
