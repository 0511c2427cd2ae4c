"""A finished job's groups as `dedupe` gives them, for the reports that list every record or group."""

from dataclasses import replace

import numpy as np

from esdup.corpus.fates import PARAGRAPHS, Drop
from esdup.corpus.partitions import PartitionedGrouping
from esdup.documents import Document
from esdup.duplicates.collection import Members
from esdup.outcomes import Member
from esdup.spool import Spool


class CorpusMembers(Members):
    """The texts stay in the work folder, but this holds a few numbers for every record.

    A record that the test set rules out is not kept, and its `group` is the test record's id.
    """

    def __init__(self, grouping: PartitionedGrouping) -> None:
        corpus = grouping.corpus
        parts = [grouping.choices(partition) for partition in range(corpus.partitions)]
        evidence = [each for _, some in parts for each in some]
        ids: Spool[str] = Spool()
        ids.extend(document.id for document in corpus)
        super().__init__(
            corpus,
            ids,
            np.concatenate([choices for choices, _ in parts]),
            evidence.__getitem__,
            grouping.policy,
        )
        self._ruled_out = {
            number: fate.id
            for number, fate in enumerate(corpus.fates.within(range(len(corpus))))
            if isinstance(fate, Drop) and (fate.in_test_set or fate.relation == PARAGRAPHS)
        }

    def _member(self, number: int, document: Document) -> Member:
        member = super()._member(number, document)
        if number in self._ruled_out:
            return replace(member, keep=False, group=self._ruled_out[number])
        return member
