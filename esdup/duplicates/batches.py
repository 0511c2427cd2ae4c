"""Run the stages that need records' texts, a batch at a time, loading only the documents that it names."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from esdup.differences.difference import Difference
from esdup.documents import Document
from esdup.duplicates import judging
from esdup.duplicates.candidates import HOLDERS, make_pairs
from esdup.duplicates.choosing import COPY
from esdup.duplicates.describing import sketch_blanks
from esdup.duplicates.judging import MATCH, JudgedPairs
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.matching.matches import rounded
from esdup.pipelines import Output, ahead, can_fork
from esdup.results import Relation
from esdup.text.hashing import Places, is_new

_CHARACTERS_TOGETHER, _OVERHEAD = 100_000, 100
"""Small enough that the processes finish at about the same time."""

_NO_HOLDERS = np.zeros(0, HOLDERS)


class Evidence(NamedTuple):
    """How a record stands to the one that it duplicates."""

    relation: Relation
    score: float
    differences: Sequence[Difference] = ()


class _Work(NamedTuple):
    rows: Table
    documents: dict[int, Document]
    holders: Table = _NO_HOLDERS


class Batches:
    """`load` gives the document with a number, and `holders_of` the HOLDERS rows of some numbers."""

    def __init__(
        self,
        load: Callable[[int], Document],
        holders_of: Callable[[list[int]], Table],
        policy: Policy,
        processes: int = 0,
        on_progress: Callable[[int, int], None] = lambda _done, _total: None,
    ) -> None:
        self.load, self._holders_of, self._policy = load, holders_of, policy
        self._processes, self._on_progress = processes, on_progress

    def blanks(self, crowds: Table) -> Table:
        """As `sketch_blanks`."""
        if not len(crowds):
            return np.zeros(0, SKETCH)
        crowds = crowds.take(np.lexsort(crowds["first"].T))  # so that a batch has few crowds
        numbers = np.column_stack([crowds["number"], crowds["first"]])
        work = (_Work(crowds[part], some) for part, some in self._loaded(numbers, np.arange(len(crowds) + 1)))
        made = self._each(lambda batch: sketch_blanks(batch.rows, batch.documents, self._policy), work)
        return np.concatenate([np.zeros(0, SKETCH), *made])

    def judge(self, pairs: Table, *, until_first: bool = False) -> JudgedPairs:
        """As `judging.judge`."""

        def work() -> Iterator[_Work]:
            numbers = np.column_stack([pairs["later"], pairs["earlier"]])
            cuts = np.append(is_new(pairs["later"]).nonzero()[0], len(pairs))
            for part, documents in self._loaded(numbers, cuts):
                yield self._with_witnesses(pairs[part], documents)
                self._on_progress(part.stop, len(pairs))

        parts = list(self._each(partial(self._judge, until_first=until_first), work())) if len(pairs) else []
        matches = np.concatenate([np.zeros(0, MATCH), *(part.matches for part in parts)])
        return JudgedPairs(matches, [each for part in parts for each in part.differences])

    def evidence(
        self, choice: tuple[Any, ...], match: tuple[Any, ...], stored: Callable[[], Sequence[Difference]]
    ) -> Evidence:
        """Takes the fields of a CHOICE and of the MATCH that proves it. `stored` gives its differences."""
        number, original, row, _ = choice
        if row == COPY:
            return Evidence(Relation.EXACT, 1.0)
        later, earlier, score, is_exact = match
        differences = stored()
        judged_for = ((later, number), (earlier, original))
        if differences and any(a != b and self.load(a).text != self.load(b).text for a, b in judged_for):
            # The match was between exact copies of these two, in which the offsets are other ones.
            pair = make_pairs(np.array([number]), np.array([original]))
            again = self._judge(_Work(pair, {each: self.load(each) for each in (number, original)}))
            differences = next(iter(again.differences), differences)
        return Evidence(Relation.EXACT if is_exact else Relation.NEAR, rounded(score), differences)

    def _judge(self, work: _Work, *, until_first: bool = False) -> JudgedPairs:
        return judging.judge(work.rows, work.holders, work.documents, self._policy, until_first=until_first)

    def _with_witnesses(self, pairs: Table, documents: dict[int, Document]) -> _Work:
        holders = self._holders_of(
            [number for number, each in documents.items() if judging.may_be_long(each)]
        )
        witnesses = set(holders["first"].ravel().tolist()) - documents.keys()
        return _Work(pairs, documents | {number: self.load(number) for number in witnesses}, holders)

    def _loaded(self, numbers: Table, cuts: Places) -> Iterator[tuple[slice, dict[int, Document]]]:
        """The rows in batches that end at `cuts`, each with the documents that its rows name."""
        start, size, documents, width = 0, 0, {}, numbers.shape[1]
        in_turn = numbers.ravel().data
        for begin, end in pairwise(cuts.tolist()):
            for number in in_turn[begin * width : end * width]:
                if number not in documents:
                    documents[number] = document = self.load(number)
                    size += len(document.text) + _OVERHEAD
            if size >= _CHARACTERS_TOGETHER or end == len(numbers):
                yield slice(start, end), documents
                start, size, documents = end, 0, {}

    def _each(self, stage: Callable[[_Work], Output], work: Iterator[_Work]) -> Iterator[Output]:
        if can_fork(self._processes):
            return (done for _, done in ahead(stage, work, self._processes))
        return map(stage, work)  # threads would only fight over the GIL
