"""Run the stages in one process, on a whole collection or on the next batch of a stream."""

from collections.abc import Callable

import numpy as np

from esdup.documents import Document
from esdup.duplicates import candidates
from esdup.duplicates.batches import Batches, Evidence, joined
from esdup.duplicates.candidates import HOLDERS, Candidates
from esdup.duplicates.choosing import CHOICE, choose, last_round
from esdup.duplicates.describing import Described, first_copies
from esdup.duplicates.judging import first_round, second_round
from esdup.duplicates.memory import Memory
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.text.hashing import Places, is_new, ranges

_ROWS_TOGETHER = 200_000
"""Bands are bucketed together up to this many rows, which keeps small jobs quick and large ones small."""


class Grouping:
    """One run of the stages. `load` gives the document with a number.

    Records with a number below `first_new` are kept already, as are those in `memory`.
    """

    def __init__(
        self,
        load: Callable[[int], Document],
        policy: Policy,
        *,
        memory: Memory | None = None,
        first_new: int = 0,
        processes: int = 0,
        on_progress: Callable[[int, int], None] = lambda _done, _total: None,
    ) -> None:
        self._load, self._policy, self._memory, self._first_new = load, policy, memory, first_new
        self._batches = Batches(load, self._holders_of, policy, processes, on_progress)
        self._holders, self._judged = np.zeros(0, HOLDERS), joined([])
        self.choices = np.zeros(0, CHOICE)
        """After `run`, a row for each new record that duplicates a kept one."""
        self.blanks = np.zeros(0, SKETCH)
        """The second sketches that the run made."""

    def run(self, described: Described) -> None:
        records, sketches = described
        policy, memory, judge = self._policy, self._memory, self._batches.judge
        if memory:
            records = np.concatenate([memory.copies(records), records])
        firsts = first_copies(records)
        pairs = self._candidates(records, firsts, sketches)

        judged = judge(first_round(pairs), until_first=True)
        if len(judged.matches):
            judged = joined([judged, judge(second_round(pairs, judged.matches), until_first=True)])
            if memory:
                recalled = np.setdiff1d(judged.matches["earlier"], records["number"])
                records = np.concatenate([records, memory.records(recalled)])
                firsts = np.concatenate([firsts, recalled])
            unproven = last_round(records, firsts, judged.matches, policy, first_new=self._first_new)
            self._judged = judged = joined([judged, judge(unproven)])
        self.choices = choose(records, firsts, judged.matches, policy, first_new=self._first_new)

    def evidence(self, row: int) -> Evidence:
        """For a row of `choices`."""
        return self._batches.evidence(self.choices[row], self._judged)

    def _candidates(self, records: Table, firsts: Places, sketches: Table) -> Table:
        policy, memory = self._policy, self._memory
        if memory:
            sketches = np.concatenate([memory.current(memory.sketches.like(sketches)), sketches])
        sketches = sketches[~np.isin(sketches["number"], records["number"][firsts != records["number"]])]
        pairs, self._holders = self._shortlist(sketches, of_blanks=False)
        found = [pairs]
        crowds = candidates.crowded(self._holders)
        if memory:
            crowds = crowds[[number not in memory.has_blanks for number in crowds["number"].tolist()]]
        if len(crowds):
            self.blanks = blanks = self._batches.blanks(crowds)
            recalled = memory.current(memory.blanks.like(blanks)) if memory else blanks[:0]
            found.append(self._shortlist(np.concatenate([recalled, blanks]), of_blanks=True).pairs)
        if policy.measure:
            from esdup.duplicates.scanning import scan

            numbers = np.unique(sketches["number"]).tolist()
            found.append(scan(((number, self._load(number)) for number in numbers), policy, self._first_new))
        pairs = np.concatenate(found)
        return self._concerning_new(pairs, records, firsts) if self._first_new else pairs

    def _concerning_new(self, pairs: Table, records: Table, firsts: Places) -> Table:
        is_wanted = pairs["later"] >= self._first_new
        if self._policy.within or records["answer"].any():
            # A new record may be unable to join its own exact copy, and then needs that one's duplicates.
            copied = firsts[(records["number"] >= self._first_new) & (firsts < self._first_new)]
            is_wanted |= np.isin(pairs["later"], copied) | np.isin(pairs["earlier"], copied)
        pairs = pairs[is_wanted]
        # An index may hold a crowd of copies, which nothing would show, since they are not judged.
        remembered = self._memory.count if self._memory else 0
        is_stored = (pairs["earlier"] >= remembered) & (pairs["earlier"] < self._first_new)
        stored = (pairs["waits"] & is_stored).nonzero()[0]
        stored = stored[np.lexsort((-pairs["jaccard"][stored], pairs["later"][stored]))]
        pairs["waits"][stored[is_new(pairs["later"][stored])]] = False
        return pairs

    def _shortlist(self, sketches: Table, *, of_blanks: bool) -> Candidates:
        bands, step = candidates.all_bands(of_blanks=of_blanks), 1 + _ROWS_TOGETHER // (len(sketches) + 1)
        pairs, holders = [], np.zeros(0, HOLDERS)
        for start in bands[::step]:
            rows = candidates.band_rows(sketches, bands[start : start + step])
            found = candidates.bucket(rows, self._policy, of_blanks=of_blanks)
            pairs.append(found.pairs)
            holders = np.concatenate([holders, found.holders])
            if len(holders) > 4 * len(sketches):
                holders = candidates.best_holders(holders)
        return candidates.shortlist(np.concatenate(pairs), holders, self._policy)

    def _holders_of(self, numbers: list[int]) -> Table:
        known = self._holders["number"]
        starts = known.searchsorted(numbers)
        return self._holders.take(ranges(starts, known.searchsorted(numbers, "right") - starts))
