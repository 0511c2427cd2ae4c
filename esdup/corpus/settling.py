"""Turn what the stages found into each record's fate: dropped and why, or kept and with what text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from esdup.corpus import repeats
from esdup.corpus.fates import PARAGRAPHS, Drop, Fate
from esdup.corpus.paragraphs import without_repeats
from esdup.corpus.shards import Corpus
from esdup.corpus.stages import PartitionedGrouping
from esdup.duplicates.describing import positions_of


@dataclass(frozen=True)
class Settling:
    """The tasks that follow the grouping. Each takes a partition's number."""

    grouping: PartitionedGrouping
    removes_paragraphs: bool

    @property
    def _corpus(self) -> Corpus:
        return self.grouping.corpus

    def list_paragraphs(self, partition: int) -> None:
        """Only kept records count, so a paragraph's first place is never in a record that goes."""
        drops, _ = self._drops(partition)
        texts = (
            (number, document.text)
            for batch in self._corpus.batches_in(partition)
            for number, document in batch.items()
            if number not in drops
        )
        repeats.list_paragraphs(self._corpus, partition, texts)

    def settle(self, partition: int) -> Counter[str]:
        """Write the list of fates, and count them under the names of `Cleaned`'s fields."""
        drops, conflicts = self._drops(partition)
        leaked = sum(drop.in_test_set for drop in drops.values())
        counts = Counter(leaked=leaked, duplicates=len(drops) - leaked, conflicts=conflicts)
        fates: Iterator[Fate] = map(drops.get, self._corpus.numbers_in(partition))
        if self.removes_paragraphs:
            fates = self._trimmed(partition, drops, counts)
        self._corpus.folder.save_list(f"fates/{partition}", fates)
        return counts

    def _drops(self, partition: int) -> tuple[dict[int, Drop], int]:
        """By position, the records that go; and how many stay only because they have another answer key."""
        policy, choices = self.grouping.policy, self.grouping.choices(partition)
        copies: list[Any] = [
            (positions_of(number, policy), positions_of(original, policy), evidence)
            for (number, original, _, is_conflict), evidence in choices
            if not is_conflict
        ]
        originals = sorted({original for _, original, _ in copies})
        ids = dict(zip(originals, (each.id for each in self._corpus.documents_at(originals)), strict=True))
        drops = self.grouping.test_drops(partition)
        for number, original, (relation, score, differences) in copies:
            drops[number] = Drop(relation.value, score, original, ids[original], differences=differences)
        return drops, len(choices) - len(copies)

    def _trimmed(self, partition: int, drops: Mapping[int, Drop], counts: Counter[str]) -> Iterator[Fate]:
        first_holders = repeats.first_holders(self._corpus, partition)
        for batch in self._corpus.batches_in(partition):
            for number, document in batch.items():
                if number in drops:
                    yield drops[number]
                    continue
                text, keepers = without_repeats(document.text, number, first_holders)
                counts["paragraphs"] += len(keepers)
                if keepers and not text.strip():
                    counts["emptied"] += 1
                    yield Drop(PARAGRAPHS, None, keepers[0], self._corpus[keepers[0]].id)
                else:
                    yield text if keepers else None
