"""Lay out one checked text: which stretches come from which source, and how long they are."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import xxhash

from esdup.matching.query import union
from esdup.output.marking import MarkedPair, context, mark_changes, parts, tidy
from esdup.results import Match, Passage, Relation, Result, Span, UnlistedSource
from esdup.text.markup import Offsets, visible
from esdup.text.normalise import Text, normalise

_OPENING = 300
"""Characters that stand for a text which is not shown in full."""

_BLOCK = 5000
"""Characters in a block. A browser lays out only the blocks in view, which keeps a book quick."""

_LINE = re.compile(rf"[^\n]{{1,{_BLOCK}}}\n*|\n+")
_INSIDE_A_WORD = re.compile(r"(?<=[0-9A-Za-zÀ-ӿ])[0-9A-Za-zÀ-ӿ]{1,30}")


@dataclass(frozen=True, slots=True)
class Borrowing:
    """A passage or part of one, with its span in the draft's visible text and the position of its match."""

    source: int
    """All the unlisted sources share one number, which follows those of the listed ones."""
    span: Span
    comparison: MarkedPair | None
    """None for unlisted sources, whose text is not at hand."""
    is_reworded: bool = False
    holders: Sequence[UnlistedSource] = ()


class Annotation(NamedTuple):
    """A stretch that was set aside or that looks disguised. `kind` is the reason or the trick."""

    kind: str
    span: Span
    excerpt: str


class Stripe(NamedTuple):
    """A stretch of the draft that is marked in the same way throughout."""

    text: str
    borrowings: tuple[int, ...]
    """Empty where the text is set aside."""
    set_aside: int | None
    disguise: int | None
    """This and `set_aside` are the numbers of annotations."""
    is_quoted: bool


class Portion(NamedTuple):
    """A class of text: what exactly these sources cover, in one section, inside or outside quotations."""

    sources: tuple[int, ...]
    section: int
    is_quoted: bool


@dataclass(frozen=True, slots=True)
class ListedSource:
    match: Match
    opening: str
    bands: list[Span]
    """Where its passages lie in the draft. They are measured in weight, as the reused share is."""


@dataclass(frozen=True, slots=True)
class DraftLayout:
    """Everything that the page shows of a result. Of the sources, only passages and context are taken."""

    result: Result
    opening: str
    weight: int
    sources: list[ListedSource]
    unlisted: list[UnlistedSource]
    unlisted_bands: list[Span]
    borrowings: list[Borrowing]
    """In the draft's order."""
    set_aside: list[Annotation]
    set_aside_bands: list[Span]
    disguises: list[Annotation]
    blocks: list[list[Stripe]]
    portions: list[tuple[Portion, int]]
    """With their weights, from which the page works out the shares when a source is excluded."""

    @property
    def match_count(self) -> int:
        """A source that is unrelated, or only on the same topic, is no match."""
        listed = [source.match.relation for source in self.sources]
        return len(listed) - listed.count(Relation.NONE) - listed.count(Relation.TOPIC) + len(self.unlisted)

    @property
    def counted_weight(self) -> int:
        return sum(weight for _, weight in self.portions)

    @property
    def counted_sections(self) -> set[int]:
        """The numbers of those that are not wholly set aside."""
        return {portion.section for portion, weight in self.portions if weight}

    @property
    def unlisted_share(self) -> float:
        covered = sum(weight for portion, weight in self.portions if len(self.sources) in portion.sources)
        return covered / (self.counted_weight or 1)

    @property
    def key(self) -> str:
        """What the browser remembers a reader's exclusions under. It changes with the text or its sources."""
        document = self.result.document
        parts = [document.id, document.text, *(source.match.id for source in self.sources)]
        return xxhash.xxh3_64_hexdigest("\0".join(parts).encode(errors="replace"))


def layout_of(result: Result, *, most_sources: int | None = None) -> DraftLayout:
    """Matches past `most_sources` join the unlisted ones."""
    text = normalise([result.document.text])[0]
    listed = result.matches[:most_sources]
    sources, borrowings = [], []
    for number, match in enumerate(listed):
        shown = visible(match.source.text)
        own = list(_borrowings(text, shown, match, number))
        sources.append(ListedSource(match, _opening(shown), _by_weight(text, [each.span for each in own])))
        borrowings += own
    unlisted = [
        *(UnlistedSource(m.id, m.title, [p[:2] for p in m.passages]) for m in result.matches[len(listed) :]),
        *result.unlisted,
    ]
    others = list(_unlisted_borrowings(text, unlisted, len(listed)))
    borrowings = sorted(borrowings + others, key=lambda borrowing: borrowing.span)
    set_aside = [_annotation(text, each.reason, each[:2]) for each in result.set_aside]
    disguises = [_annotation(text, each.trick, each[:2]) for each in result.disguises]

    sections = [text.offsets.visible_position(section.start) for section in result.sections]
    layers = [
        [borrowing.span for borrowing in borrowings],
        [annotation.span for annotation in set_aside],
        [annotation.span for annotation in disguises],
        [_visible_span(text.offsets, *span) for span in result.quotations],
    ]
    stripes = []
    portions: Counter[Portion] = Counter()
    for start, end, (covering, aside, disguised, quoted) in _stretches(
        layers, [0, *sections, len(text.shown)]
    ):
        marks = (
            () if aside else covering,
            min(aside, default=None),
            min(disguised, default=None),
            bool(quoted),
        )
        stripes.append(Stripe(tidy(text.shown[start:end]), *marks))
        if not aside:
            holders = tuple(sorted({borrowings[number].source for number in covering}))
            portion = Portion(holders, bisect_right(sections, start) - 1, bool(quoted))
            portions[portion] += int(text.weights[end] - text.weights[start])
    return DraftLayout(
        result=result,
        opening=_opening(text.shown),
        weight=text.weight,
        sources=sources,
        unlisted=unlisted,
        unlisted_bands=_by_weight(text, [each.span for each in others]),
        borrowings=borrowings,
        set_aside=set_aside,
        set_aside_bands=_by_weight(text, layers[1]),
        disguises=disguises,
        blocks=list(_blocks(stripes)),
        portions=list(portions.items()),
    )


def _opening(text: str) -> str:
    return " ".join(text.lstrip()[:_OPENING].split()) + "…" * (len(text.strip()) > _OPENING)


def _visible_span(offsets: Offsets, start: int, end: int) -> Span:
    return offsets.visible_position(start), offsets.visible_position(end)


def _by_weight(text: Text, spans: list[Span]) -> list[Span]:
    return [(int(text.weights[start]), int(text.weights[end])) for start, end in sorted(spans)]


def _annotation(text: Text, kind: str, span: Span) -> Annotation:
    """The span is widened to whole words, since its offsets may fall inside one."""
    start, end = _visible_span(text.offsets, *span)
    before = text.shown[max(0, start - 30) : start + 1][::-1]
    if rest := _INSIDE_A_WORD.match(before, 1):
        start -= len(rest[0])
    if rest := _INSIDE_A_WORD.match(text.shown, end):
        end = rest.end()
    return Annotation(kind, (start, end), _opening(text.shown[start:end]))


def _borrowings(draft: Text, shown: str, match: Match, number: int) -> Iterator[Borrowing]:
    """The passages of a match whose source reads as `shown`."""
    offsets = Offsets(match.source.text)
    for passage in match.passages:
        whole = Passage(*_visible_span(draft.offsets, *passage[:2]), *_visible_span(offsets, *passage[2:]))
        for start, end, source_start, source_end in parts(whole, draft.shown, shown):
            marked = mark_changes(draft.shown[start:end], shown[source_start:source_end])
            before, after = context(shown, source_start, source_end)
            comparison = MarkedPair(marked.copy, before + marked.original + after)
            yield Borrowing(number, (start, end), comparison, passage.reworded)


def _unlisted_borrowings(draft: Text, unlisted: list[UnlistedSource], number: int) -> Iterator[Borrowing]:
    spans = union([span for source in unlisted for span in source.spans])
    starts = [start for start, _ in spans]
    holders = defaultdict(list)
    for source in unlisted:
        for place in {bisect_right(starts, start) - 1 for start, _ in source.spans}:
            holders[place].append(source)
    for place, span in enumerate(spans):
        yield Borrowing(number, _visible_span(draft.offsets, *span), None, holders=holders[place])


def _stretches(layers: list[list[Span]], cuts: list[int]) -> Iterator[tuple[int, int, list[tuple[int, ...]]]]:
    """Cut at `cuts` and at every span's ends, and give the numbers of each layer's spans over each part."""
    toggled = defaultdict(list)
    for layer, spans in enumerate(layers):
        for number, span in enumerate(spans):
            for edge in span:
                toggled[edge].append((layer, number))
    covering: list[set[int]] = [set() for _ in layers]
    for start, end in pairwise(sorted({*cuts, *toggled})):
        for layer, number in toggled[start]:
            covering[layer] ^= {number}
        yield start, end, [tuple(sorted(numbers)) for numbers in covering]


def _blocks(stripes: Iterable[Stripe]) -> Iterator[list[Stripe]]:
    """Group the stripes into blocks, which end at line breaks unless a line is very long."""
    block: list[Stripe] = []
    size = 0
    for stripe in stripes:
        for line in _LINE.findall(stripe.text):
            block.append(stripe._replace(text=line))
            size += len(line)
            if size >= (_BLOCK if line.endswith("\n") else 2 * _BLOCK):
                yield _joined(block)
                block, size = [], 0
    yield _joined(block)


def _joined(lines: list[Stripe]) -> list[Stripe]:
    alike = groupby(lines, key=lambda line: line[1:])
    return [Stripe("".join(line.text for line in group), *marks) for marks, group in alike]
