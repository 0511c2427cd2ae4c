"""Turn what the stages found into each record's fate: dropped and why, or kept and with what text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from esdup.corpus import repeats
from esdup.corpus.fates import PARAGRAPHS, Drop, Fate, Remark
from esdup.corpus.paragraphs import without_repeats
from esdup.corpus.partitions import PartitionedGrouping
from esdup.corpus.shards import Corpus
from esdup.duplicates.describing import positions_of


@dataclass(frozen=True)
class Deciding:
    """The tasks that follow the grouping. Each takes a partition's number."""

    grouping: PartitionedGrouping
    removes_paragraphs: bool

    @property
    def _corpus(self) -> Corpus:
        return self.grouping.corpus

    def list_paragraphs(self, partition: int) -> None:
        """Only kept records count, so a paragraph's first place is never in a record that goes."""
        fates = self._grouped(partition)
        texts = (
            (number, document.text)
            for number, document in self._corpus.numbered(partition)
            if not isinstance(fates.get(number), Drop)
        )
        repeats.list_paragraphs(self._corpus, partition, texts)

    def decide(self, partition: int) -> Counter[str]:
        """Write the list of fates, and count them under the names of `Cleaned`'s fields."""
        grouped = self._grouped(partition)
        counts = Counter(
            "conflicts" if isinstance(fate, Remark) else "leaked" if fate.in_test_set else "duplicates"
            for fate in grouped.values()
        )
        fates: Iterator[Fate] = map(grouped.get, self._corpus.numbers_in(partition))
        if self.removes_paragraphs:
            fates = self._trimmed(partition, fates, counts)
        self._corpus.folder.save_list(f"fates/{partition}", fates)
        return counts

    def _grouped(self, partition: int) -> dict[int, Drop | Remark]:
        """By position, the fates that the test set and the groups decide."""
        policy, (choices, evidence) = self.grouping.policy, self.grouping.choices(partition)
        originals = sorted(set(positions_of(choices["original"], policy).tolist()))
        ids = dict(zip(originals, (each.id for each in self._corpus.documents_at(originals)), strict=True))
        fates: dict[int, Drop | Remark] = {**self.grouping.test_drops(partition)}
        for (number, original, _, is_conflict), (relation, score, differences) in zip(
            choices.tolist(), evidence, strict=True
        ):
            original = positions_of(original, policy)
            fates[positions_of(number, policy)] = (
                Remark(conflict=ids[original])
                if is_conflict
                else Drop(relation.value, score, original, ids[original], differences=differences)
            )
        return fates

    def _trimmed(self, partition: int, fates: Iterator[Fate], counts: Counter[str]) -> Iterator[Fate]:
        first_holders = repeats.first_holders(self._corpus, partition)
        for (number, document), fate in zip(self._corpus.numbered(partition), fates, strict=True):
            if fate is not None:  # a conflict repeats its question, and is kept whole for that very reason
                yield fate
                continue
            text, keepers = without_repeats(document.text, number, first_holders)
            counts["paragraphs"] += len(keepers)
            if keepers and not text.strip():
                counts["emptied"] += 1
                yield Drop(PARAGRAPHS, None, keepers[0], self._corpus[keepers[0]].id)
            else:
                yield Remark(text) if keepers else None
