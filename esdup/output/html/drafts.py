"""Lay out one checked text: which stretches come from which source, and what they weigh."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from esdup.documents import Document
from esdup.output.html.comparisons import Comparison, comparison_of, context, parts, tidy
from esdup.results import Match, Passage, Result, Span
from esdup.text.markup import Offsets, visible
from esdup.text.normalise import Text, normalise

_OPENING = 300
"""Characters that stand for a text which is not shown in full."""

_BLOCK = 5000
"""Characters in a block. A browser lays out only the blocks in view, which keeps a book quick."""

_LEAST_UNLISTED = 0.02
"""A smaller gap between the share reused and the listed passages may be just their ends, cut to words."""

_LINE = re.compile(rf"[^\n]{{1,{_BLOCK}}}\n*|\n+")


@dataclass(frozen=True, slots=True)
class Borrowing:
    """A passage or part of one, with its span in the draft's visible text and the position of its match."""

    source: int
    span: Span
    comparison: Comparison


class Run(NamedTuple):
    """A stretch of the draft that the same borrowings cover throughout. Boilerplate has none."""

    text: str
    borrowings: tuple[int, ...]
    is_boilerplate: bool


@dataclass(frozen=True, slots=True)
class Source:
    match: Match
    opening: str
    spans: list[Span]
    """Where its passages lie in the draft, by weight, so that a band is as wide as its share."""


@dataclass(frozen=True, slots=True)
class Draft:
    document: Document
    reused: float
    opening: str
    unlisted: float
    """The part of `reused` that only sources past the end of the list cover."""
    weight: int
    sources: list[Source]
    borrowings: list[Borrowing]
    """In the draft's order."""
    boilerplate: list[Span]
    """By weight."""
    blocks: list[list[Run]]
    weights: list[tuple[tuple[int, ...], int]]
    """For each combination of sources, the weight outside boilerplate that just those cover."""


def draft_of(result: Result) -> Draft:
    """Everything that the page shows of a result. Of the sources, only passages and context are taken."""
    text = normalise([result.document.text])[0]
    sources, borrowings = [], []
    for number, match in enumerate(result.matches):
        shown = visible(match.source.text)
        own = list(_borrowings(text, shown, match, number))
        sources.append(Source(match, _opening(shown), _by_weight(text, [b.span for b in own])))
        borrowings += own
    borrowings.sort(key=lambda borrowing: borrowing.span)
    boilerplate = [_visible_span(text.offsets, *span) for span in result.boilerplate]

    runs = []
    weights: Counter[tuple[int, ...]] = Counter()
    for start, end, covering in _stretches([b.span for b in borrowings] + boilerplate, len(text.shown)):
        is_boilerplate = any(number >= len(borrowings) for number in covering)
        runs.append(Run(tidy(text.shown[start:end]), () if is_boilerplate else covering, is_boilerplate))
        if not is_boilerplate:
            key = tuple(sorted({borrowings[number].source for number in covering}))
            weights[key] += int(text.weights[end] - text.weights[start])
    total = weights.total()
    unlisted = result.reused - (total - weights[()]) / (total or 1)
    return Draft(
        document=result.document,
        reused=result.reused,
        opening=_opening(text.shown),
        unlisted=unlisted if unlisted >= _LEAST_UNLISTED else 0,
        weight=text.weight,
        sources=sources,
        borrowings=borrowings,
        boilerplate=_by_weight(text, boilerplate),
        blocks=list(_blocks(runs)),
        weights=list(weights.items()),
    )


def _opening(text: str) -> str:
    return " ".join(text.lstrip()[:_OPENING].split()) + "…" * (len(text.strip()) > _OPENING)


def _visible_span(offsets: Offsets, start: int, end: int) -> Span:
    return offsets.visible_position(start), offsets.visible_position(end)


def _by_weight(text: Text, spans: list[Span]) -> list[Span]:
    return [(int(text.weights[start]), int(text.weights[end])) for start, end in sorted(spans)]


def _borrowings(draft: Text, shown: str, match: Match, number: int) -> Iterator[Borrowing]:
    """The passages of a match whose source reads as `shown`."""
    offsets = Offsets(match.source.text)
    for passage in match.passages:
        whole = Passage(*_visible_span(draft.offsets, *passage[:2]), *_visible_span(offsets, *passage[2:]))
        for start, end, source_start, source_end in parts(whole, draft.shown, shown):
            marked = comparison_of(draft.shown[start:end], shown[source_start:source_end])
            before, after = context(shown, source_start, source_end)
            yield Borrowing(number, (start, end), Comparison(marked.copy, before + marked.original + after))


def _stretches(spans: list[Span], length: int) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """Cut 0..length wherever a span starts or ends, and give the numbers of the spans over each part."""
    toggled: defaultdict[int, set[int]] = defaultdict(set)
    for number, span in enumerate(spans):
        for edge in span:
            toggled[edge] ^= {number}
    covering: set[int] = set()
    for start, end in pairwise(sorted({0, length, *toggled})):
        covering ^= toggled[start]
        yield start, end, tuple(sorted(covering))


def _blocks(runs: Iterable[Run]) -> Iterator[list[Run]]:
    """Group the runs into blocks, which end at line breaks unless a line is very long."""
    block: list[Run] = []
    size = 0
    for run in runs:
        for line in _LINE.findall(run.text):
            block.append(run._replace(text=line))
            size += len(line)
            if size >= (_BLOCK if line.endswith("\n") else 2 * _BLOCK):
                yield _joined(block)
                block, size = [], 0
    yield _joined(block)


def _joined(lines: list[Run]) -> list[Run]:
    alike = groupby(lines, key=lambda line: (line.borrowings, line.is_boilerplate))
    return [Run("".join(line.text for line in group), *key) for key, group in alike]
