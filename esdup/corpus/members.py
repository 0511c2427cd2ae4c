"""A finished job's groups as `dedupe` gives them, for the reports that list every record or group."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from esdup.corpus.fates import PARAGRAPHS, Drop
from esdup.corpus.partitions import PartitionedGrouping
from esdup.duplicates.collection import Members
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
        self._in_test_set = set()
        for number, fate in enumerate(corpus.fates.within(range(len(corpus)))):
            if isinstance(fate, Drop) and (fate.in_test_set or fate.relation == PARAGRAPHS):
                self.ruled_out[number] = fate.id
                if fate.in_test_set:
                    self._in_test_set.add(number)

    def json_rows(self) -> Iterator[dict[str, Any]]:
        """A test record may have the id of a record of the corpus, so a row says if its `group` is one."""
        for number, row in enumerate(super().json_rows()):
            yield row | {"duplicate_in": "test"} if number in self._in_test_set else row
