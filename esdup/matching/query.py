"""A query, and the spans of it that are to be disregarded."""

from collections.abc import Sequence

import numpy as np

from esdup.lazy import lazy
from esdup.matching.runs import Seeds
from esdup.results import Span
from esdup.text.hashing import Places
from esdup.text.normalise import Text


class Query:
    """A text prepared for judging against many sources.

    The `masked` spans of its stream are set aside: they are no part of any passage or share. The `stock`
    spans are phrases that many documents use: a passage may hold them, but they are no evidence for it. The
    `ignored` spans are those of `masked` that the user named.
    """

    def __init__(
        self,
        text: Text,
        masked: Sequence[Span] = (),
        seeds: Seeds | None = None,
        *,
        stock: Sequence[Span] = (),
        ignored: Sequence[Span] = (),
    ) -> None:
        self.text = text
        self.masked, self.stock, self.ignored = union(masked), stock, union(ignored)
        self.seeds = seeds or Seeds(text.stream)
        self.weight = text.weight - total(self.masked)

    @lazy
    def free(self) -> tuple[Places, Places]:
        """The starts and ends of what is not masked."""
        return self.outside(())

    @lazy
    def distinctive(self) -> tuple[Places, Places]:
        """The starts and ends of what is neither masked nor a stock phrase."""
        return self.outside(self.stock)

    def outside(self, spans: Sequence[Span]) -> tuple[Places, Places]:
        """The starts and ends of what is neither masked nor in these spans."""
        taken = union([*self.masked, *spans])
        edges = np.array([0, *(edge for span in taken for edge in span), self.text.weight])
        return edges[::2], edges[1::2]

    def share(self, spans: Sequence[Span]) -> float:
        """How much of what is not masked these spans cover."""
        together = total(union([*spans, *self.masked]))
        return (together - (self.text.weight - self.weight)) / self.weight if self.weight else 0.0


def union(spans: Sequence[Span]) -> list[Span]:
    """Sorted, disjoint spans that cover the same."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def total(spans: Sequence[Span]) -> int:
    """The length of disjoint spans."""
    return sum(end - start for start, end in spans)


def covered(starts: Places, ends: Places, edges: Places) -> Places:
    """How much spans, in any order, cover together between each two of these ascending edges."""
    if not len(starts):
        return np.zeros(len(edges) - 1, np.intp)
    # Sorted apart, the nth start and the nth end still bound the same union.
    starts, ends = np.sort(starts), np.sort(ends)
    np.maximum(starts[1:], ends[:-1], out=starts[1:])
    last = np.maximum(starts.searchsorted(edges, "right") - 1, 0)
    before: Places = (ends - starts).cumsum()[last] - (ends[last] - edges.clip(starts[last], ends[last]))
    return before[1:] - before[:-1]
