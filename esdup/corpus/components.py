"""Find the connected parts of the graph of matches, without bringing all of it to one task.

Nearly every record with a match has just one, and is nobody's original. It belongs wherever that match does,
so only the links among the other records, the graph's core, have to meet in one place.
"""

from typing import NamedTuple, Self

import numpy as np

from esdup.duplicates.sketches import Table
from esdup.text.hashing import Places


def first_links(numbers: Places, matches: Table) -> Places:
    """For each record, the earlier one of its first match, or itself if it has none."""
    laters, rows = np.unique(matches["later"], return_index=True)
    return _looked_up(numbers, laters, matches["earlier"][rows])


def core_links(matches: Table, originals: Places) -> Places:
    """Pairs of numbers, one to a row. Takes all the matches of some records, and those that are originals."""
    originals = np.unique(originals)
    linked = np.concatenate([matches["earlier"], originals])
    firsts = first_links(np.concatenate([matches["later"], originals]), matches)
    return np.unique(np.column_stack([linked, firsts])[linked != firsts], axis=0)


class Components(NamedTuple):
    numbers: Places
    """The records of the core, in order."""
    lowest: Places
    """For each, the lowest number in its connected part."""

    @classmethod
    def of(cls, links: Places) -> Self:
        numbers, ends = np.unique(links, return_inverse=True)
        ends, roots = ends.reshape(-1, 2), np.arange(len(numbers))
        while len(ends := ends[ends[:, 0] != ends[:, 1]]):
            # Hang each root under the lowest that it is linked to, and then flatten the trees.
            np.minimum.at(roots, ends.max(axis=1), ends.min(axis=1))
            while not np.array_equal(roots, higher := roots[roots]):
                roots = higher
            ends = roots[ends]
        return cls(numbers, numbers[roots])

    def label(self, numbers: Places) -> Places:
        """Takes `first_links`, and gives equal labels for records that are connected."""
        return _looked_up(numbers, self.numbers, self.lowest)


def _looked_up(numbers: Places, keys: Places, values: Places) -> Places:
    """Each number's value, or the number itself where the sorted keys lack it."""
    if not len(keys):
        return numbers
    rows = keys.searchsorted(numbers).clip(max=len(keys) - 1)
    return np.where(keys[rows] == numbers, values[rows], numbers)
