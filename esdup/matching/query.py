"""A query, and the spans of it that are to be disregarded."""

from collections.abc import Sequence

import numpy as np

from esdup.lazy import lazy
from esdup.matching.runs import Seeds
from esdup.results import Span
from esdup.text.hashing import Places
from esdup.text.normalise import Text


class Query:
    """A text prepared for judging against many sources, with the spans of its stream to disregard."""

    def __init__(self, text: Text, masked: Sequence[Span] = (), seeds: Seeds | None = None) -> None:
        self.text = text
        self.masked = union(masked)
        self.seeds = seeds or Seeds(text.stream)
        self.weight = text.weight - sum(end - start for start, end in self.masked)

    @lazy
    def free(self) -> tuple[Places, Places]:
        """The starts and ends of what is not masked."""
        edges = np.array([0, *(edge for span in self.masked for edge in span), self.text.weight])
        return edges[::2], edges[1::2]

    def share(self, spans: Sequence[Span]) -> float:
        """How much of what is not masked these spans cover."""
        together = sum(end - start for start, end in union([*spans, *self.masked]))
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
