"""Run the stages in one process, on a whole collection or on the next batch of a stream."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from esdup.documents import Document
from esdup.duplicates import candidates, judging
from esdup.duplicates.candidates import Candidates
from esdup.duplicates.choosing import CHOICE, COPY, choose, last_round
from esdup.duplicates.describing import Described, first_copies, sketch_blanks
from esdup.duplicates.memory import Memory
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.matching.evidence import rounded
from esdup.pipelines import Output, ahead, can_fork
from esdup.results import Relation
from esdup.text.hashing import Places, is_new, ranges

_ROWS_TOGETHER = 200_000
"""Bands are bucketed together up to this many rows, which keeps small jobs quick and large ones small."""

_CHARACTERS_TOGETHER = 300_000


class Evidence(NamedTuple):
    """How a record stands to the one that it duplicates."""

    relation: Relation
    score: float
    differences: Sequence[tuple[str, str]] = ()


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
        self._processes, self._on_progress = processes, on_progress
        self.choices = np.zeros(0, CHOICE)
        """After `run`, a row for each new record that duplicates a kept one."""
        self.blanks = np.zeros(0, SKETCH)
        """The second sketches that the run made."""
        self._holders = np.zeros(0, candidates.HOLDERS)
        self._matches = np.zeros(0, judging.MATCH)
        self._differences: list[Sequence[tuple[str, str]]] = []

    def run(self, described: Described) -> None:
        records, sketches = described
        policy, memory = self._policy, self._memory
        if memory:
            records = np.concatenate([memory.copies(records), records])
        firsts = first_copies(records)
        sketches = sketches[np.isin(sketches["number"], firsts)]

        pairs = self._candidates(sketches)
        self._judge(judging.first_round(pairs), until_first=True)
        self._judge(judging.second_round(pairs, self._matches))
        if memory:
            recalled = np.setdiff1d(self._matches["earlier"], records["number"])
            records = np.concatenate([records, memory.records(recalled)])
            firsts = np.concatenate([firsts, recalled])
        self._judge(last_round(records, firsts, self._matches, policy, first_new=self._first_new))
        self.choices = choose(records, firsts, self._matches, policy, first_new=self._first_new)

    def evidence(self, row: int) -> Evidence:
        """For a row of `choices`."""
        number, original, match, _ = self.choices[row].item()
        if match == COPY:
            return Evidence(Relation.EXACT, 1.0)
        later, earlier, score, is_exact = self._matches[match].item()
        differences = self._differences[match]
        if differences and (later, earlier) != (number, original):
            # The match was between exact copies of these two, in which the offsets may be other ones.
            documents = {each: self._load(each) for each in (number, original)}
            pair = candidates.make_pairs(np.array([number]), np.array([original]))
            again = judging.judge(pair, self._holders[:0], documents, self._policy).differences
            differences = again[0] if again else differences
        return Evidence(Relation.EXACT if is_exact else Relation.NEAR, rounded(score), differences)

    def _candidates(self, sketches: Table) -> Table:
        policy, memory = self._policy, self._memory
        recalled = memory.current(memory.sketches.like(sketches)) if memory else sketches[:0]
        pairs, self._holders = self._shortlist(np.concatenate([recalled, sketches]), of_blanks=False)
        found = [pairs]
        crowds = candidates.crowded(self._holders)
        if memory:
            crowds = crowds[[number not in memory.has_blanks for number in crowds["number"].tolist()]]
        if len(crowds):
            self.blanks = blanks = np.concatenate(
                list(self._in_batches(_sketch_blanks, self._blank_work(crowds)))
            )
            recalled = memory.current(memory.blanks.like(blanks)) if memory else blanks[:0]
            found.append(self._shortlist(np.concatenate([recalled, blanks]), of_blanks=True).pairs)
        if policy.measure:
            from esdup.duplicates.scanning import scan

            numbers = np.unique(sketches["number"]).tolist()
            found.append(scan(((number, self._load(number)) for number in numbers), policy, self._first_new))
        pairs = np.concatenate(found)
        return pairs[pairs["later"] >= self._first_new]

    def _shortlist(self, sketches: Table, *, of_blanks: bool) -> Candidates:
        bands, step = candidates.all_bands(of_blanks=of_blanks), 1 + _ROWS_TOGETHER // (len(sketches) + 1)
        pairs, holders = [], np.zeros(0, candidates.HOLDERS)
        for start in bands[::step]:
            rows = candidates.band_rows(sketches, bands[start : start + step])
            found = candidates.bucket(rows, self._policy, of_blanks=of_blanks)
            pairs.append(found.pairs)
            holders = np.concatenate([holders, found.holders])
            if len(holders) > 4 * len(sketches):
                holders = candidates.best_holders(holders)
        return candidates.shortlist(np.concatenate(pairs), holders, self._policy)

    def _blank_work(self, crowds: Table) -> Iterator["_Work"]:
        crowds = crowds.take(np.lexsort(crowds["first"].T))  # so that a batch has few crowds
        numbers = np.column_stack([crowds["number"], crowds["first"]])
        for part, documents in self._loaded(numbers, np.arange(len(crowds) + 1)):
            yield _Work(crowds[part], documents)

    def _judge(self, pairs: Table, *, until_first: bool = False) -> None:
        def work() -> Iterator[_Work]:
            numbers = np.column_stack([pairs["later"], pairs["earlier"]])
            cuts = np.append(is_new(pairs["later"]).nonzero()[0], len(pairs))
            for part, documents in self._loaded(numbers, cuts):
                holders = self._holders_of(documents)
                witnesses = {
                    n: self._load(n) for n in np.unique(holders["first"]).tolist() if n not in documents
                }
                yield _Work(pairs[part], documents | witnesses, holders)
                self._on_progress(part.stop, len(pairs))

        if len(pairs):
            judged = list(self._in_batches(partial(_judge, until_first=until_first), work()))
            self._matches = np.concatenate([self._matches, *(each.matches for each in judged)])
            self._differences += (differences for each in judged for differences in each.differences)

    def _holders_of(self, documents: dict[int, Document]) -> Table:
        numbers = [number for number, document in documents.items() if judging.may_be_long(document)]
        known = self._holders["number"]
        starts = known.searchsorted(numbers)
        return self._holders.take(ranges(starts, known.searchsorted(numbers, "right") - starts))

    def _loaded(self, numbers: Table, cuts: Places) -> Iterator[tuple[slice, dict[int, Document]]]:
        """The rows in batches that end at `cuts`, each with the documents that its rows name."""
        start, size, documents = 0, 0, {}
        for begin, end in pairwise(cuts.tolist()):
            for number in numbers[begin:end].ravel().tolist():
                if number not in documents:
                    documents[number] = document = self._load(number)
                    size += len(document.text) + 100
            if size >= _CHARACTERS_TOGETHER or end == len(numbers):
                yield slice(start, end), documents
                start, size, documents = end, 0, {}

    def _in_batches(
        self, stage: "Callable[[_Work, Policy], Output]", work: Iterator["_Work"]
    ) -> Iterator[Output]:
        def run(batch: _Work) -> Output:
            return stage(batch, self._policy)

        # Threads that judged would only fight over the GIL.
        return (
            (done for _, done in ahead(run, work, self._processes))
            if can_fork(self._processes)
            else map(run, work)
        )


class _Work(NamedTuple):
    rows: Table
    documents: dict[int, Document]
    holders: Table = np.zeros(0, candidates.HOLDERS)


def _sketch_blanks(work: _Work, policy: Policy) -> Table:
    return sketch_blanks(work.rows, work.documents, policy)


def _judge(work: _Work, policy: Policy, *, until_first: bool) -> judging.Judged:
    return judging.judge(work.rows, work.holders, work.documents, policy, until_first=until_first)
