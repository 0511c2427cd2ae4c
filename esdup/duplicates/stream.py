"""Sort a stream of documents a batch at a time. What was kept before a batch stays kept."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from esdup.documents import Document
from esdup.duplicates.batches import Evidence
from esdup.duplicates.describing import Described, describe
from esdup.duplicates.grouping import Grouping
from esdup.duplicates.memory import Memory
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import Table
from esdup.spool import Spool
from esdup.text.hashing import Places


class Labelled(NamedTuple):
    """A document, with the name that its group has if the document is kept."""

    document: Document
    group: str = ""


class Found(NamedTuple):
    """The kept document that a new one duplicates."""

    number: int
    original: Labelled
    evidence: Evidence
    is_conflict: bool
    """The new one is kept all the same, since it has another answer key."""


class Stream:
    """Call `sort`, again if an original proves to be gone, and then `remember` if more batches follow."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._memory: Memory | None = None
        self._kept: Spool[tuple[tuple[Any, ...], str]] = Spool()
        self._last: tuple[list[Labelled], Described, Table, Table] | None = None

    def sort(
        self, batch: Sequence[Labelled], described: Described | None, originals: Sequence[Labelled] = ()
    ) -> list[Found | None]:
        """For each document, what it duplicates: a remembered one, one of `originals`, or one before it.

        `described` is the batch, numbered from 0, if a worker has described it already.
        """
        start, first_new = len(self._kept), len(self._kept) + len(originals)
        current = [*originals, *batch]
        if described is None:
            parts = [self._describe(current)]
        else:
            parts = [self._describe(originals), described] if originals else [described]
        described = joined(parts, start)

        def labelled(number: int) -> Labelled:
            if number >= start:
                return current[number - start]
            fields, group = self._kept[number]
            return Labelled(Document(*fields), group)

        grouping = Grouping(
            lambda number: labelled(number).document, self._policy, memory=self._memory, first_new=first_new
        )
        grouping.run(described)
        found: list[Found | None] = [None] * len(batch)
        for row, (number, original, _, is_conflict) in enumerate(grouping.choices.tolist()):
            found[number - first_new] = Found(
                original, labelled(original), grouping.evidence(row), bool(is_conflict)
            )
        is_kept = np.array([False] * len(originals) + [not each or each.is_conflict for each in found])
        self._last = current, described, grouping.blanks, is_kept
        return found

    def remember(self) -> None:
        """Make what the last `sort` kept a candidate for later batches."""
        if self._last is None:
            return
        (current, (records, sketches), blanks, is_kept), self._last = self._last, None
        memory = self._memory = self._memory or Memory(self._policy)
        start = len(self._kept)
        kept = (current[place] for place in is_kept.nonzero()[0].tolist())
        self._kept.extend((each.document.__reduce__()[1], each.group) for each in kept)
        numbers: Places = np.where(is_kept, start + is_kept.cumsum() - 1, -1)

        def renumbered(rows: Table) -> Table:
            rows, is_current = rows.copy(), rows["number"] >= start
            rows["number"][is_current] = numbers[rows["number"][is_current] - start]
            return rows[rows["number"] >= 0]

        memory.add(renumbered(records), renumbered(sketches), renumbered(blanks))

    def forget(self, found: Found) -> None:
        """The original has been replaced or deleted, so nothing may join it."""
        if self._memory and self.is_remembered(found):
            self._memory.forgotten.add(found.number)

    def is_remembered(self, found: Found) -> bool:
        return found.number < len(self._kept)

    def _describe(self, some: Sequence[Labelled]) -> Described:
        return describe([each.document for each in some], np.arange(len(some)), self._policy)


def joined(parts: Sequence[Described], first: int = 0) -> Described:
    """Batches that are each numbered from 0, as one that is numbered from `first`."""
    firsts = first + np.cumsum([0, *(len(part.records) for part in parts[:-1])])
    tables = []
    for some in zip(*parts, strict=True):
        tables.append(np.concatenate(some))
        tables[-1]["number"] += firsts.repeat([len(table) for table in some])
    return Described(*tables)
