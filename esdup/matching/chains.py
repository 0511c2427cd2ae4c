"""Chains of similar sentences that come in the same order in two texts.

Two texts on one subject have similar sentences too, but in no common order.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from esdup.matching.sentences import Sentences
from esdup.text.hashing import Places

_CHANCE, _CERTAIN = 0.2, 0.65
"""A link's evidence is its weight times its cosine above _CHANCE. Above _CERTAIN it gains no more, so
that one set phrase does not count as a rewritten paragraph."""

_FIRM = 0.28
"""A chain begins and ends with at least this cosine, or it would run on into the writer's own text."""

_SKIPPED = 2
"""How many sentences a chain may pass over in either text."""

_LINKS_PER_SENTENCE = 6
"""The most links of each shape, such as one sentence with two. It keeps the work linear in repetitive
text."""

_CELLS_AT_ONCE, _MOST_CELLS = 250_000, 25_000_000
"""In pairs of sentences. Two books have too many to compare, so past _MOST_CELLS the rest of the query is
not searched for rewrites."""


class Link(NamedTuple):
    """One or two sentences of each text, by their numbers, end exclusive."""

    first: int
    source_first: int
    last: int
    source_last: int
    cosine: float
    evidence: float
    weight: int
    """Of the lighter side."""


class Chain(NamedTuple):
    evidence: float
    links: list[Link]


def chains(ours: Sentences, wanted: Places, theirs: Sentences, least: float) -> list[Chain]:
    """The chains over the wanted sentences with at least this evidence. No two share one of those."""
    links = sorted(_links(ours, wanted[: _MOST_CELLS // theirs.count], theirs))
    if sum(link.evidence for link in links) < least or all(link.cosine < _FIRM for link in links):
        return []
    # For each pair of places, the best chain that ends there: its evidence and its last two links.
    best: dict[tuple[int, int], tuple[float, Link, Link | None]] = {}
    skips = [(rows, columns) for rows in range(_SKIPPED + 1) for columns in range(_SKIPPED + 1)]
    for link in links:
        gained, previous = 0.0, None
        for rows, columns in skips:
            before = best.get((link.first - rows, link.source_first - columns))
            if before and before[0] > gained:
                gained, previous, _ = before
        if gained + link.evidence > best.get((link.last, link.source_last), (0.0,))[0]:
            best[link.last, link.source_last] = gained + link.evidence, link, previous

    found, taken = [], set[int]()
    for evidence, last, _ in sorted(best.values(), key=lambda each: -each[0]):
        if evidence < least:
            break
        path: list[Link] = []
        step: Link | None = last
        while step and step.first not in taken and step.last - 1 not in taken:
            path.append(step)
            step = best[step.last, step.source_last][2]
        if firm := [number for number, link in enumerate(path) if link.cosine >= _FIRM]:
            path = path[firm[0] : firm[-1] + 1][::-1]
            evidence = sum(link.evidence for link in path)
            if evidence >= least:
                found.append(Chain(evidence, path))
                taken.update(range(path[0].first, path[-1].last))
    return found


def _links(ours: Sentences, wanted: Places, theirs: Sentences) -> Iterator[Link]:
    """One sentence goes with one, with two, or two with one."""
    step = max(2, _CELLS_AT_ONCE // theirs.count)
    # Each batch repeats the last row of the one before, so that two sentences can be taken together there.
    for start in range(0, max(len(wanted) - 1, min(len(wanted), 1)), step - 1):
        rows = wanted[start : start + step]
        products, squares = ours.products(rows, theirs), ours.squares.take(rows)
        is_followed = (rows[1:] == rows[:-1] + 1)[:, None]
        for height, width, dots, our_squares, their_squares in (
            (1, 1, products, squares, theirs.squares),
            (1, 2, products[:, 1:] + products[:, :-1], squares, theirs.squares[1:] + theirs.squares[:-1]),
            (2, 1, (products[1:] + products[:-1]) * is_followed, squares[1:] + squares[:-1], theirs.squares),
        ):
            cosines = dots / np.sqrt(our_squares[:, None] * their_squares + 1e-9)
            numbers, columns = (cosines > _CHANCE).nonzero()
            if not len(numbers):
                continue
            found = cosines[numbers, columns]
            if len(numbers) > _LINKS_PER_SENTENCE * len(rows):
                order = np.lexsort((-found, numbers))
                order = order[np.arange(len(order)) - numbers.searchsorted(numbers) < _LINKS_PER_SENTENCE]
                numbers, columns, found = numbers[order], columns[order], found[order]
            firsts = rows.take(numbers)
            lasts, source_lasts = firsts + height, columns + width
            weights = np.minimum(
                ours.edges[lasts] - ours.edges[firsts], theirs.edges[source_lasts] - theirs.edges[columns]
            )
            evidence = (np.minimum(found, _CERTAIN) - _CHANCE) * weights
            yield from map(
                Link,
                *(each.tolist() for each in (firsts, columns, lasts, source_lasts, found, evidence, weights)),
            )
