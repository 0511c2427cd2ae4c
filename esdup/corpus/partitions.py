"""Run the stages of `esdup.duplicates.stages` over many partitions, through the work folder.

Nothing here decides what a duplicate is: this file only brings rows to the tasks that need them. A record's
*partition* follows from its place in the input. Rows that must meet by a key instead (a digest, a band or a
group) are split by that key into as many *shares*, one for each task.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from esdup.corpus.against import TestSet
from esdup.corpus.components import Components, core_links, first_links
from esdup.corpus.fates import Drop
from esdup.corpus.runners import Job
from esdup.corpus.shards import Corpus
from esdup.corpus.storage import SplitList, split_by
from esdup.differences.difference import Difference
from esdup.documents import Document
from esdup.duplicates import candidates
from esdup.duplicates.batches import Batches, Evidence
from esdup.duplicates.candidates import HOLDERS
from esdup.duplicates.describing import RECORD, describe, has_text, positions_of
from esdup.duplicates.judging import MATCH, PROVEN_COPIES
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.duplicates.stages import ROWS_TOGETHER, Stage, Task, stages_for
from esdup.pipelines import document_batches
from esdup.text.hashing import Places, mix, stretches
from esdup.text.normalise import normalise

_CACHED_DOCUMENTS = 1024
"""A crowd's first members are asked for again and again."""

_ROUNDS, _PLACES_IN_ROUND = 3, 2**32
"""Each task stores the differences of each round of judging in a list of its own, with this much room."""


@dataclass(frozen=True)
class PartitionedGrouping:
    corpus: Corpus
    policy: Policy
    has_test_set: bool

    def run(self, job: Job) -> Counter[int]:
        """Returns how many groups there are of each size above one."""

        def run(name: str, stage: Callable[["_Partition"], Any], tasks: int = self.corpus.partitions) -> Any:
            return job.run(name, partial(self._run_task, stage), tasks)

        run("sketch", partial(_Partition.describe, has_test_set=self.has_test_set))
        *stages, (last_name, last_stage) = stages_for(self.policy).items()
        for name, stage in stages:
            # What one process knows anyway, partitions must first tell each other.
            if name == "judge-again":
                run("tally", _Partition.tally)
            elif name == "collect":
                run("link", _Partition.link)
                run("connect", _Partition.connect, tasks=1)
            run(name, stage)
        return sum(run(last_name, partial(_group_sizes, last_stage)), Counter())

    def test_drops(self, partition: int) -> dict[int, Drop]:
        """After `run`, the records that the test set rules out, by their positions. They join no group."""
        return dict(self.corpus.folder.load(f"test drops/{partition}"))

    def choices(self, partition: int) -> tuple[Table, list[Evidence]]:
        """After `run`, a CHOICE and its evidence for each record that duplicates a kept one."""
        with self._opened(partition) as task:
            return task.choices()

    def _run_task(self, stage: Callable[["_Partition"], Any], partition: int) -> Any:
        with self._opened(partition) as task:
            return stage(task)

    @contextmanager
    def _opened(self, partition: int) -> Iterator["_Partition"]:
        with self.corpus.documents() as document_at:
            load = lru_cache(_CACHED_DOCUMENTS)(lambda number: document_at(positions_of(number, self.policy)))
            yield _Partition(self.corpus, self.policy, partition, load)


def _group_sizes(choose: Stage, task: Task) -> Counter[int]:
    choices = choose(task)
    _, copies = np.unique(choices["original"][~choices["is_conflict"]], return_counts=True)
    return Counter((copies + 1).tolist())


class _Partition(Task):
    def __init__(self, corpus: Corpus, policy: Policy, number: int, load: Callable[[int], Document]) -> None:
        self._corpus, self._folder, self._number = corpus, corpus.folder, number
        self.policy = policy
        self.batches = Batches(load, partial(_look_up, corpus, policy, "holders by record", HOLDERS), policy)

    def describe(self, *, has_test_set: bool) -> None:
        """Before the first stage, check the records against the test set, and describe the rest."""
        test_set: TestSet | None = self._folder.load("test set") if has_test_set else None
        drops: dict[int, Drop] = {}
        records, sketches = [np.zeros(0, RECORD)], [np.zeros(0, SKETCH)]
        for batch in document_batches(self._corpus.numbered(self._number), lambda each: each[1]):
            positions, documents = np.array([number for number, _ in batch]), [each for _, each in batch]
            texts = normalise([document.text for document in documents])
            if test_set and (found := test_set.drops(documents, texts)):
                drops.update((positions.item(place), drop) for place, drop in found.items())
                rest = [place for place in range(len(documents)) if place not in found]
                positions = positions[rest]
                documents, texts = [documents[place] for place in rest], [texts[place] for place in rest]
            if documents:
                described = describe(documents, positions, self.policy, texts)
                records.append(described.records.compress(has_text(described.records)))
                sketches.append(described.sketches)
        own = np.concatenate(records)
        self._folder.save(f"test drops/{self._number}", drops)
        self.save("own records", own)
        self.save("sketches", np.concatenate(sketches))
        self._send_by_key("records", own, own["digest"][:, 0])

    def tally(self) -> None:
        """File under each record what the second round asks: whether it has a duplicate, and has copies."""
        own, theirs = self.saved("first proofs")["match"], self.received("first matches")
        theirs = theirs.take(np.lexsort((theirs["later"], theirs["earlier"])))
        starts, counts = stretches(theirs["earlier"])
        theirs = theirs[np.arange(len(theirs)) - starts.repeat(counts) < PROVEN_COPIES]
        numbers = np.concatenate([own["later"], theirs["earlier"]])
        self._file_by_record("tallies", np.concatenate([own, theirs]), numbers)

    def link(self) -> None:
        self.save("links", core_links(self.saved("proofs")["match"], self.received("originals")))

    def connect(self) -> None:
        """Only the first task runs this, on the links of all."""
        self._folder.save("components", Components.of(self.received("links")))

    def choices(self) -> tuple[Table, list[Evidence]]:
        decisions = self.received("decisions")
        starts = [part * _PLACES_IN_ROUND for part in range(_ROUNDS * self._corpus.partitions + 1)]
        with SplitList(self._folder, "differences", starts).opened() as differences_at:
            evidence = [
                self.batches.evidence(choice, match, partial(differences_at, place))
                for choice, (match, place) in decisions.tolist()
            ]
        return decisions["choice"], evidence

    def send(self, name: str, rows: Table, to: Places) -> None:
        self._send_by_key(name, rows, positions_of(to, self.policy) // self._corpus.partition_size)

    def received(self, name: str) -> Table:
        return np.concatenate(self._folder.gather(name, self._corpus.partitions, self._number))

    def save(self, name: str, rows: Table) -> None:
        self._folder.save(f"{name}/{self._number}", rows)

    def saved(self, name: str) -> Table:
        rows: Table = self._folder.load(f"{name}/{self._number}")
        return rows

    def send_bands(self, sketches: Table, *, of_blanks: bool) -> None:
        rows = candidates.band_rows(sketches, candidates.all_bands(of_blanks=of_blanks))
        self._send_by_key("blank bands" if of_blanks else "bands", rows, mix(rows["key"]))

    def received_bands(self, *, of_blanks: bool) -> Iterator[Table]:
        """Each task's rows are in order of band, as `band_rows` made them."""
        parts = self._folder.gather(
            "blank bands" if of_blanks else "bands", self._corpus.partitions, self._number
        )
        count = len(candidates.all_bands(of_blanks=of_blanks))
        step = 1 + ROWS_TOGETHER * count // (1 + sum(map(len, parts)))
        edges = np.arange(0, count + step, step, dtype=np.uint64)
        bounds = [(part["key"] >> 32).searchsorted(edges) for part in parts]
        for edge in range(len(edges) - 1):
            yield np.concatenate(
                [part[at[edge] : at[edge + 1]] for part, at in zip(parts, bounds, strict=True)]
            )

    def share_holders(self, holders: Table) -> None:
        self._file_by_record("holders by record", holders, holders["number"])

    def store_differences(self, round: int, differences: list[Sequence[Difference]]) -> int:
        part = round * self._corpus.partitions + self._number
        self._folder.save_list(f"differences/{part}", differences)
        return part * _PLACES_IN_ROUND

    def first_round_matches(self, pairs: Table, own: Table) -> Table:
        asked = np.unique(pairs["earlier"][pairs["waits"] | np.isin(pairs["later"], own["later"])])
        return np.unique(np.concatenate([own, _look_up(self._corpus, self.policy, "tallies", MATCH, asked)]))

    def records(self, numbers: Places) -> Table:
        records = self.saved("own records")
        return records.compress(np.isin(records["number"], numbers))

    def send_connected(self, members: Table, proofs: Table) -> None:
        components: Components = self._folder.load("components")
        matches = proofs["match"]
        for name, rows, numbers in (
            ("members", members, members["first"]),
            ("member proofs", proofs, matches["later"]),
        ):
            labels = components.label(first_links(np.array(numbers), matches))
            self._send_by_key(name, rows, mix(labels.view(np.uint64)))

    def _send_by_key(self, name: str, rows: Table, keys: Table) -> None:
        self._folder.save_list(f"{name}/{self._number}", split_by(keys, self._corpus.partitions, rows))

    def _file_by_record(self, name: str, rows: Table, numbers: Places) -> None:
        """Store rows under the records of this partition, so that any task can `_look_up` one record's."""
        own = self._corpus.numbers_in(self._number)
        places = positions_of(numbers, self.policy) - own.start
        order = places.argsort(kind="stable")
        data = rows.take(order).tobytes()
        bounds = places[order].searchsorted(np.arange(len(own) + 1)) * rows.itemsize
        self._folder.save_list(f"{name}/{self._number}", (data[a:b] for a, b in pairwise(bounds.tolist())))


def _look_up(
    corpus: Corpus, policy: Policy, name: str, dtype: np.dtype[np.void], numbers: Sequence[int] | Places
) -> Table:
    positions = np.sort(positions_of(np.array(numbers, np.int64), policy))
    return np.frombuffer(b"".join(corpus.by_partition(name).at(positions.tolist())), dtype)
