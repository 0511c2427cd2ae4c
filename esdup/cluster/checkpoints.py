"""How far a shard has been read. A server numbers every write to a shard, in `_seq_no`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

_MOST_GAPS = 400
"""Each is a clause of a query. The highest are kept, since writes in flight have the highest numbers."""

_GAP_SECONDS = 600
"""A write that has not shown itself by then was a delete, or has been written over."""

_ROLLED_BACK = 10_000
"""A new primary may give out again the last numbers of the one that failed, though not more than these."""


@dataclass(frozen=True)
class Checkpoint:
    """Every document numbered up to `seq_no` has been read, but for the gaps.

    A shard carries out several writes at once, so a search may see number 10 and only later number 9.
    """

    seq_no: int = -1
    gaps: Sequence[Sequence[int]] = ()
    """The first and the last number of each, and when it was noticed."""
    primary_term: int = 0
    refused: int = 0
    """How many of the documents could not be fingerprinted."""

    @property
    def unread(self) -> dict[str, Any]:
        """The query for the documents that have not been read."""
        bounds = [{"gt": self.seq_no}, *({"gte": first, "lte": last} for first, last, _ in self.gaps)]
        return {"bool": {"should": [{"range": {"_seq_no": each}} for each in bounds]}}

    def advanced(self, read: Sequence[int], primary_term: int) -> Self:
        """After a look at the unread documents has found these numbers, in rising order."""
        now, numbers = int(time.time()), np.array(read, np.int64)
        highest = max(self.seq_no, read[-1] if read else -1)
        gaps = []
        for first, last, noticed in [*self.gaps, (self.seq_no + 1, highest, now)]:
            if now - noticed < _GAP_SECONDS:
                edges = np.r_[first - 1, numbers[(first <= numbers) & (numbers <= last)], last + 1]
                starts = (np.diff(edges) > 1).nonzero()[0][-_MOST_GAPS:]
                gaps += [[int(edges[at]) + 1, int(edges[at + 1]) - 1, noticed] for at in starts]
        term = max(primary_term, self.primary_term)
        later = replace(self, seq_no=highest, gaps=gaps[-_MOST_GAPS:], primary_term=term)
        return later.rewound(self.seq_no - _ROLLED_BACK) if 0 < self.primary_term < term else later

    def rewound(self, first: int) -> Self:
        """With all from the number `first` on unread again."""
        gaps = [gap for gap in self.gaps if gap[0] < first]
        return replace(self, seq_no=max(-1, min(self.seq_no, first - 1)), gaps=gaps)
