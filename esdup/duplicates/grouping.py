"""Run the stages in one process, on a whole collection or on the next batch of a stream."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from esdup.differences.difference import Difference
from esdup.documents import Document
from esdup.duplicates import candidates
from esdup.duplicates.batches import Batches, Evidence
from esdup.duplicates.candidates import HOLDERS
from esdup.duplicates.choosing import CHOICE
from esdup.duplicates.describing import RECORD, Described
from esdup.duplicates.memory import Memory
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.duplicates.stages import DECISION, ROWS_TOGETHER, Task, stages_for
from esdup.text.hashing import Places, is_new, ranges


class _Holders:
    """The HOLDERS rows by number. They lie apart from their `Grouping`, so that no cycle keeps it alive."""

    def __init__(self) -> None:
        self.set(np.zeros(0, HOLDERS))

    def set(self, rows: Table) -> None:
        # The column is copied, since `searchsorted` would copy it at each call.
        self._rows, self._numbers = rows, np.array(rows["number"])

    def of(self, numbers: list[int]) -> Table:
        starts = self._numbers.searchsorted(numbers)
        return self._rows.take(ranges(starts, self._numbers.searchsorted(numbers, "right") - starts))


class Grouping(Task):
    """One run of the stages, with all records in one partition. `load` gives the document with a number.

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
        self.policy, self.first_new, self._memory = policy, first_new, memory
        self._records, self._holders = np.zeros(0, RECORD), _Holders()
        self.batches = Batches(load, self._holders.of, policy, processes, on_progress)
        self._tables: dict[str, Table] = {}
        """What the stages have sent or saved. Each table is read once, and is then freed."""
        self._differences: list[Sequence[Difference]] = []
        self._decisions = np.zeros(0, DECISION)
        self.choices = np.zeros(0, CHOICE)
        """After `run`, a row for each new record that duplicates a kept one."""
        self.blanks = np.zeros(0, SKETCH)
        """The second sketches that the run made."""

    def run(self, described: Described) -> None:
        records, sketches = described
        if memory := self._memory:
            records = np.concatenate([memory.copies(records), records])
            sketches = np.concatenate([memory.current(memory.sketches.like(sketches)), sketches])
        self._records, self._tables = records, {"records": records, "sketches": sketches}
        for stage in stages_for(self.policy).values():
            stage(self)
        self._decisions = self.received("decisions")
        self.choices = self._decisions["choice"]

    def evidence(self, row: int) -> Evidence:
        """For a row of `choices`."""
        choice, (match, place) = self._decisions[row].item()
        return self.batches.evidence(choice, match, lambda: self._differences[place])

    def send(self, name: str, rows: Table, to: Places) -> None:
        self.save(name, rows)

    def received(self, name: str) -> Table:
        return self.saved(name)

    def save(self, name: str, rows: Table) -> None:
        self._tables[name] = rows

    def saved(self, name: str) -> Table:
        return self._tables.pop(name)

    def send_bands(self, sketches: Table, *, of_blanks: bool) -> None:
        """The rows of all bands would take eight times the memory, so they are made as they are asked for."""
        self.save("banded", sketches)

    def received_bands(self, *, of_blanks: bool) -> Iterator[Table]:
        if len(sketches := self.saved("banded")):
            bands, step = candidates.all_bands(of_blanks=of_blanks), 1 + ROWS_TOGETHER // len(sketches)
            for start in bands[::step]:
                yield candidates.band_rows(sketches, bands[start : start + step])

    def share_holders(self, holders: Table) -> None:
        self._holders.set(holders)

    def store_differences(self, round: int, differences: list[Sequence[Difference]]) -> int:
        self._differences += differences
        return len(self._differences) - len(differences)

    def first_round_matches(self, pairs: Table, own: Table) -> Table:
        return own

    def records(self, numbers: Places) -> Table:
        if not len(numbers):
            return self._records[:0]
        records = self._records.compress(np.isin(self._records["number"], numbers))
        if not self._memory:
            return records
        return np.concatenate([records, self._memory.records(np.setdiff1d(numbers, records["number"]))])

    def send_connected(self, members: Table, proofs: Table) -> None:
        self._tables |= {"members": members, "member proofs": proofs}

    def sketch_blanks(self, crowds: Table) -> Table:
        """With the remembered sketches that they may meet. A remembered record is not sketched twice."""
        if memory := self._memory:
            crowds = crowds[[number not in memory.has_blanks for number in crowds["number"].tolist()]]
        self.blanks = blanks = super().sketch_blanks(crowds)
        if memory and len(blanks):
            return np.concatenate([memory.current(memory.blanks.like(blanks)), blanks])
        return blanks

    def worth_judging(self, pairs: Table) -> Table:
        """Two records that are kept already are not compared, unless a new one depends on it."""
        if not self.first_new:
            return pairs
        is_wanted = pairs["later"] >= self.first_new
        if self.policy.within or self._records["answer"].any():
            # A new record may be unable to join its own exact copy, and then needs that one's duplicates.
            copies = self._tables["copies"]
            firsts = copies["first"][copies["record"]["number"] >= self.first_new]
            copied = firsts[firsts < self.first_new]
            is_wanted |= np.isin(pairs["later"], copied) | np.isin(pairs["earlier"], copied)
        pairs = pairs[is_wanted]
        # An index may hold a crowd of copies, which nothing would show, since they are not judged.
        remembered = self._memory.count if self._memory else 0
        is_stored = (pairs["earlier"] >= remembered) & (pairs["earlier"] < self.first_new)
        stored = (pairs["waits"] & is_stored).nonzero()[0]
        stored = stored[np.lexsort((-pairs["jaccard"][stored], pairs["later"][stored]))]
        pairs["waits"][stored[is_new(pairs["later"][stored])]] = False
        return pairs
