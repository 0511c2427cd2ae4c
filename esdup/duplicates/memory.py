"""The records that a run has kept so far, as candidates for its later batches."""

from collections.abc import Callable

import numpy as np

from esdup.duplicates.candidates import PAIRED, all_bands, band_keys
from esdup.duplicates.describing import RECORD
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.text.hashing import Hashes, Places, distinct_values, ranges


class Memory:
    """Gives back the first few members of each bucket that a batch falls in. `bucket` uses no others."""

    def __init__(self, policy: Policy) -> None:
        self._within = policy.within
        self._records = _KeyedRows(RECORD, lambda records: self._digest_keys(records, [0]))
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
        return self.current(self._records.holding(self._digest_keys(records, steps)))

    def records(self, numbers: Places) -> Table:
        rows = self._records.rows
        return rows[rows["number"].searchsorted(numbers)]

    def current(self, rows: Table) -> Table:
        return rows[~np.isin(rows["number"], list(self.forgotten))] if self.forgotten else rows

    def _digest_keys(self, records: Table, steps: list[int]) -> Hashes:
        periods = records["date"] // self._within if self._within else np.zeros(len(records), np.int64)
        keys: Hashes = records["digest"][:, :1] + (periods[:, None] + steps).view(np.uint64)
        return keys


class _KeyedRows:
    """A growing table, with its rows' keys in a few sorted runs that are merged as they reach one size."""

    def __init__(self, dtype: np.dtype[np.void], keys_of: Callable[[Table], Hashes]) -> None:
        self._keys_of, self._table, self._count = keys_of, np.zeros(0, dtype), 0
        self._runs: list[tuple[Hashes, Table]] = []

    @property
    def rows(self) -> Table:
        return self._table[: self._count]

    def add(self, rows: Table) -> None:
        start, self._count = self._count, self._count + len(rows)
        if self._count > len(self._table):
            self._table = np.resize(self._table, self._count * 3 // 2)
        self._table[start : self._count] = rows
        by_row = self._keys_of(rows)
        keys, places = by_row.ravel(), np.arange(start, self._count, dtype=np.uint32).repeat(by_row.shape[-1])
        while self._runs and len(self._runs[-1][0]) <= 2 * len(keys):
            older = self._runs.pop()
            keys, places = np.concatenate([older[0], keys]), np.concatenate([older[1], places])
        order = keys.argsort(kind="stable")
        self._runs.append((keys[order], places[order]))

    def like(self, rows: Table) -> Table:
        return self.holding(self._keys_of(rows))

    def holding(self, keys: Hashes) -> Table:
        """The first PAIRED rows with each of these keys."""
        keys = distinct_values(keys)
        wanted, found = np.full(len(keys), PAIRED), [np.zeros(0, np.uint32)]
        for held, places in self._runs:
            starts = held.searchsorted(keys)
            hit = (held.take(starts, mode="clip") == keys).nonzero()[0] if len(held) else starts[:0]
            counts = np.minimum(held.searchsorted(keys[hit], "right") - starts[hit], wanted[hit])
            found.append(places[ranges(starts[hit], counts)])
            wanted[hit] -= counts
        return self._table.take(distinct_values(np.concatenate(found)))
