"""Run the stages of `esdup.duplicates` over partitions, with the result that `Grouping` gives in one process.

Nothing here decides what a duplicate is. Each task gathers the rows that a stage must be given together,
calls it, and leaves its rows in the work folder, split for the next tasks. Rows are split either by
*partition*, which follows a record's place in the input, or into as many *shares*: of the digests, the band
keys or the groups.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from esdup.corpus.against import TestSet
from esdup.corpus.components import Components, core_links, first_links
from esdup.corpus.fates import Drop
from esdup.corpus.runners import Stages
from esdup.corpus.shards import Corpus
from esdup.corpus.storage import split_by
from esdup.documents import Document
from esdup.duplicates import candidates, judging
from esdup.duplicates.batches import Batches, Evidence, joined
from esdup.duplicates.candidates import HOLDERS, PAIR
from esdup.duplicates.choosing import choose, last_round
from esdup.duplicates.describing import RECORD, describe, first_copies, has_text, positions_of
from esdup.duplicates.judging import MATCH, Judged
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.pipelines import document_batches
from esdup.text.hashing import Places, mix, stretches
from esdup.text.normalise import normalise

_COPY = np.dtype([("record", RECORD), ("first", np.int64)])
"""A record with the number of its first exact copy."""

_NOTED_MATCH = np.dtype([("match", MATCH), ("differences", object)])

_CACHED_DOCUMENTS = 1024
"""A crowd's first members are asked for again and again."""


class Choice(NamedTuple):
    """A CHOICE row of `choosing`, as a tuple, with its evidence."""

    row: tuple[Any, ...]
    evidence: Evidence


@dataclass(frozen=True)
class PartitionedGrouping:
    """The tasks of one job, in the order in which they run. Each takes its partition's or share's number."""

    corpus: Corpus
    policy: Policy
    has_test_set: bool

    def run(self, stages: Stages) -> Counter[int]:
        """Returns how many groups there are of each size above one."""

        def run(name: str, task: Callable[[int], Any]) -> list[Any]:
            return stages.run(name, task, self.corpus.partitions)

        run("sketch", self._describe)
        run("digest", self._find_copies)
        run("band", self._band)
        run("bucket", partial(self._bucket, "bands", of_blanks=False))
        run("shortlist", self._shortlist)
        run("bucket-blanks", partial(self._bucket, "blank-bands", of_blanks=True))
        if self.policy.measure:
            stages.run("scan", self._scan, 1)
        run("judge", self._judge_first)
        run("tally", self._tally)
        run("judge-again", self._judge_second)
        run("link", self._link)
        stages.run("connect", self._connect, 1)
        run("collect", self._collect)
        return sum(run("choose", self._choose), Counter())

    def test_drops(self, partition: int) -> dict[int, Drop]:
        """After `run`, the records that the test set rules out, by their positions. They join no group."""
        return dict(self.corpus.folder.load(f"test-drops/{partition}"))

    def choices(self, partition: int) -> list[Choice]:
        """After `run`, one for each record that duplicates a kept one."""
        return [choice for some in self._gathered("choices", partition) for choice in some]

    def _describe(self, partition: int) -> None:
        folder = self.corpus.folder
        test_set: TestSet | None = folder.load("test-set") if self.has_test_set else None
        drops: dict[int, Drop] = {}
        records, sketches = [np.zeros(0, RECORD)], [np.zeros(0, SKETCH)]
        for batch in document_batches(self.corpus.numbered(partition), lambda each: each[1]):
            positions, documents = np.array([number for number, _ in batch]), [each for _, each in batch]
            texts = normalise([document.text for document in documents])
            if test_set and (found := test_set.drops(documents, texts)):
                drops.update((positions.item(place), drop) for place, drop in found.items())
                rest = [place for place in range(len(documents)) if place not in found]
                positions, documents, texts = (
                    positions[rest],
                    [documents[n] for n in rest],
                    [texts[n] for n in rest],
                )
            if documents:
                described = describe(documents, positions, self.policy, texts)
                records.append(described.records[has_text(described.records)])
                sketches.append(described.sketches)
        own = np.concatenate(records)
        folder.save(f"test-drops/{partition}", drops)
        folder.save_list(f"described/{partition}", [own, np.concatenate(sketches)])
        self._send("digests", partition, own["digest"][:, 0], own)

    def _find_copies(self, share: int) -> None:
        records = self._received("digests", share)
        copies = np.empty(len(records), _COPY)
        copies["record"], copies["first"] = records, first_copies(records)
        copies = copies[copies["first"] != records["number"]]
        numbers = copies["record"]["number"]
        self._send("repeated", share, self._partitions_of(numbers), numbers)
        self._send("copies", share, self._partitions_of(copies["first"]), copies)

    def _band(self, partition: int) -> None:
        self._send_bands("bands", partition, self._first_sketches(partition), of_blanks=False)

    def _bucket(self, bands: str, share: int, *, of_blanks: bool) -> None:
        pairs, holders = candidates.bucket(self._received(bands, share), self.policy, of_blanks=of_blanks)
        self._send(f"{bands}-pairs", share, self._partitions_of(pairs["later"]), pairs)
        self._send(f"{bands}-holders", share, self._partitions_of(holders["number"]), holders)

    def _shortlist(self, partition: int) -> None:
        pairs, holders = self._listed("bands", partition)
        self.corpus.folder.save(f"shortlist/{partition}", pairs)
        self._file_by_record("holders", partition, holders["number"], holders)
        with self._batches() as batches:
            blanks = batches.blanks(candidates.crowded(holders))
        self._send_bands("blank-bands", partition, blanks, of_blanks=True)

    def _scan(self, _task: int) -> None:
        """A plain measure compares each short text with those before it, which only one task can do."""
        from esdup.duplicates.scanning import scan

        each = [self._first_sketches(partition)["number"] for partition in range(self.corpus.partitions)]
        numbers = np.unique(np.concatenate(each))
        documents = self.corpus.documents_at(positions_of(numbers, self.policy).tolist())
        pairs = scan(zip(numbers.tolist(), documents, strict=True), self.policy, 0)
        self._send("scanned", 0, self._partitions_of(pairs["later"]), pairs)

    def _judge_first(self, partition: int) -> None:
        folder = self.corpus.folder
        scanned = folder.item("scanned/0", partition) if self.policy.measure else np.zeros(0, PAIR)
        pairs = np.concatenate(
            [folder.load(f"shortlist/{partition}"), self._listed("blank-bands", partition).pairs, scanned]
        )
        with self._batches() as batches:
            judged = batches.judge(judging.first_round(pairs), until_first=True)
        folder.save_list(f"first-round/{partition}", [judged, pairs])
        self._send("first-matches", partition, self._partitions_of(judged.matches["earlier"]), judged.matches)

    def _tally(self, partition: int) -> None:
        """File under each record what the second round asks: whether it has a duplicate, and has copies."""
        own = self.corpus.folder.load(f"first-round/{partition}").matches
        theirs = np.sort(self._received("first-matches", partition), order=["earlier", "later"])
        starts, counts = stretches(theirs["earlier"])
        theirs = theirs[np.arange(len(theirs)) - starts.repeat(counts) < judging.PROVEN_COPIES]
        numbers = np.concatenate([own["later"], theirs["earlier"]])
        self._file_by_record("tallies", partition, numbers, np.concatenate([own, theirs]))

    def _judge_second(self, partition: int) -> None:
        first, pairs = self.corpus.folder.items(f"first-round/{partition}", range(2))
        asked = np.unique(pairs["earlier"][pairs["waits"] | np.isin(pairs["later"], first.matches["later"])])
        known = np.unique(np.concatenate([first.matches, self._filed("tallies", MATCH, asked)]))
        with self._batches() as batches:
            noted = _noted(
                joined([first, batches.judge(judging.second_round(pairs, known), until_first=True)])
            )
        self.corpus.folder.save(f"matches/{partition}", noted)
        originals = np.unique(noted["match"]["earlier"])
        self._send("originals", partition, self._partitions_of(originals), originals)

    def _link(self, partition: int) -> None:
        matches = self.corpus.folder.load(f"matches/{partition}")["match"]
        self.corpus.folder.save(
            f"links/{partition}", core_links(matches, self._received("originals", partition))
        )

    def _connect(self, _task: int) -> None:
        self.corpus.folder.save("components", Components.of(self._received("links", 0)))

    def _collect(self, partition: int) -> None:
        """Send all the records and matches of each connected part to one share."""
        folder = self.corpus.folder
        components: Components = folder.load("components")
        noted, copies = folder.load(f"matches/{partition}"), self._received("copies", partition)
        matches, records = noted["match"], folder.load(f"described/{partition}")
        involved = np.concatenate([matches["later"], self._received("originals", partition), copies["first"]])
        records = records[np.isin(records["number"], involved)]
        firsts = np.empty(len(records), _COPY)
        firsts["record"], firsts["first"] = records, records["number"]
        members = np.concatenate([firsts, copies])

        def shares(numbers: Places) -> Table:
            return mix(components.label(first_links(numbers, matches)).view(np.uint64))

        self._send("members", partition, shares(members["first"]), members)
        self._send("member-matches", partition, shares(np.array(matches["later"])), noted)

    def _choose(self, share: int) -> Counter[int]:
        members, noted = self._received("members", share), self._received("member-matches", share)
        records, firsts = members["record"], members["first"]
        with self._batches() as batches:
            last = batches.judge(last_round(records, firsts, noted["match"], self.policy))
            noted = np.concatenate([noted, _noted(last)])
            judged = Judged(noted["match"], cast(list[Any], _Unpickled(noted["differences"])))
            rows = choose(records, firsts, judged.matches, self.policy)
            split = split_by(self._partitions_of(rows["number"]), self.corpus.partitions, rows)
            choices = ([Choice(row.item(), batches.evidence(row, judged)) for row in some] for some in split)
            self.corpus.folder.save_list(f"choices/{share}", choices)
        _, copies = np.unique(rows["original"][~rows["is_conflict"]], return_counts=True)
        return Counter((copies + 1).tolist())

    def _first_sketches(self, partition: int) -> Table:
        """The sketches of the records that are no exact copy of an earlier one."""
        sketches: Table = self.corpus.folder.item(f"described/{partition}", 1)
        return sketches[~np.isin(sketches["number"], self._received("repeated", partition))]

    def _send_bands(self, name: str, partition: int, sketches: Table, *, of_blanks: bool) -> None:
        rows = candidates.band_rows(sketches, candidates.all_bands(of_blanks=of_blanks))
        self._send(name, partition, mix(rows["key"]), rows)

    def _listed(self, bands: str, partition: int) -> candidates.Candidates:
        pairs, holders = (self._received(f"{bands}-{kind}", partition) for kind in ("pairs", "holders"))
        return candidates.shortlist(pairs, holders, self.policy)

    @contextmanager
    def _batches(self) -> Iterator[Batches]:
        with self.corpus.records.opened() as record_at:

            @lru_cache(_CACHED_DOCUMENTS)
            def load(number: int) -> Document:
                return Document(*record_at(positions_of(number, self.policy))[:4])

            yield Batches(load, partial(self._filed, "holders", HOLDERS), self.policy)

    def _partitions_of(self, numbers: Places) -> Places:
        return positions_of(numbers, self.policy) // self.corpus.partition_size

    def _send(self, name: str, task: int, keys: Table, rows: Table) -> None:
        self.corpus.folder.save_list(f"{name}/{task}", split_by(keys, self.corpus.partitions, rows))

    def _gathered(self, name: str, place: int) -> list[Any]:
        return self.corpus.folder.gather(name, self.corpus.partitions, place)

    def _received(self, name: str, place: int) -> Table:
        return np.concatenate(self._gathered(name, place))

    def _file_by_record(self, name: str, partition: int, numbers: Places, rows: Table) -> None:
        """Store rows under the records of a partition, so that any task can look up one record's."""
        own = self.corpus.numbers_in(partition)
        places = positions_of(numbers, self.policy) - own.start
        order = places.argsort(kind="stable")
        data, bounds = rows[order].tobytes(), places[order].searchsorted(range(len(own) + 1)) * rows.itemsize
        self.corpus.folder.save_list(f"{name}/{partition}", (data[a:b] for a, b in pairwise(bounds.tolist())))

    def _filed(self, name: str, dtype: np.dtype[np.void], numbers: Sequence[int] | Places) -> Table:
        positions = np.sort(positions_of(np.array(numbers, np.int64), self.policy))
        return np.frombuffer(b"".join(self.corpus.by_partition(name).at(positions.tolist())), dtype)


class _Unpickled:
    """Differences stay pickled until they are asked for, which takes a fraction of the memory."""

    def __init__(self, pickles: Table) -> None:
        self._pickles = pickles

    def __getitem__(self, row: int) -> Any:
        return pickle.loads(self._pickles[row])


def _noted(judged: Judged) -> Table:
    """Matches and their differences in one table, so that they travel together."""
    noted = np.empty(len(judged.matches), _NOTED_MATCH)
    noted["match"], noted["differences"] = (
        judged.matches,
        np.fromiter(map(pickle.dumps, judged.differences), object, len(noted)),
    )
    return noted
