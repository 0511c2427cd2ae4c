"""A finished job's groups as `dedupe` gives them, for the reports that list every record or group."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from esdup.corpus.fates import PARAGRAPHS, Drop
from esdup.corpus.stages import PartitionedGrouping
from esdup.duplicates.choosing import CHOICE
from esdup.duplicates.collection import Members
from esdup.outcomes import Member


class CorpusMembers(Members):
    """The texts stay in the work folder, but this holds a few numbers for every record.

    A record that the test set rules out is not kept, and its `group` is the test record's id.
    """

    def __init__(self, grouping: PartitionedGrouping) -> None:
        corpus = grouping.corpus
        choices = [choice for partition in range(corpus.partitions) for choice in grouping.choices(partition)]
        choices.sort(key=lambda choice: choice.row)
        super().__init__(
            corpus,
            np.fromiter((hash(document.id) for document in corpus), np.int64, len(corpus)),
            np.array([choice.row for choice in choices], CHOICE),
            lambda row: choices[row].evidence,
            grouping.policy,
        )
        self._ruled_out = {
            number: fate.id
            for number, fate in enumerate(corpus.fates.within(range(len(corpus))))
            if isinstance(fate, Drop) and (fate.in_test_set or fate.relation == PARAGRAPHS)
        }

    def __iter__(self) -> Iterator[Member]:
        return map(self._settled, range(len(self)), super().__iter__())

    def __getitem__(self, place: Any) -> Any:
        found = super().__getitem__(place)
        return found if isinstance(place, slice) else self._settled(range(len(self))[place], found)

    def _settled(self, number: int, member: Member) -> Member:
        return (
            replace(member, keep=False, group=self._ruled_out[number])
            if number in self._ruled_out
            else member
        )
