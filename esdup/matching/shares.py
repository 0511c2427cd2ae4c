"""What a result says of the query itself: what was set aside, and how much of the rest is reused."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from esdup.documents import Document
from esdup.matching.matches import on_word_edges, raw_span, rounded
from esdup.matching.outline import headings, quotations
from esdup.matching.query import Query, covered
from esdup.results import Match, Reason, Result, Section, SetAside, Span, UnlistedSource
from esdup.text.disguises import disguises
from esdup.text.hashing import Places
from esdup.text.normalise import Text

_PRECEDENCE = (
    Reason.IGNORED,
    Reason.REFERENCES,
    Reason.CONTENTS,
    Reason.DECLARATION,
    Reason.BOILERPLATE,
    Reason.STOCK_PHRASE,
)


def disjoint(text: Text, parts: Sequence[SetAside]) -> list[SetAside]:
    """The same stretches of the stream in order, on word edges, each with the one reason that says most."""
    edges = sorted(
        (place, step, part.reason) for part in parts for place, step in ((part.start, 1), (part.end, -1))
    )
    depths, start = dict.fromkeys(_PRECEDENCE, 0), 0
    found: list[SetAside] = []
    for place, step, reason in edges:
        ruling = next((each for each, depth in depths.items() if depth > 0), None)
        if ruling and start < place:
            is_continued = found and found[-1][1:] == (start, ruling)
            found.append(SetAside(found.pop().start if is_continued else start, place, ruling))
        depths[reason], start = depths[reason] + step, place
    trimmed = (SetAside(*on_word_edges(text, start, end), reason) for start, end, reason in found)
    return [part for part in trimmed if part.start < part.end]


def to_result(
    document: Document,
    query: Query,
    set_aside: Sequence[SetAside],
    reused: Sequence[Span],
    matches: list[Match],
    *,
    unlisted: Sequence[UnlistedSource] = (),
    already_indexed: bool = False,
    not_searched: tuple[str, ...] = (),
) -> Result:
    """`set_aside`, which the query masks, and `reused` are spans of its stream."""
    text, share = query.text, rounded(query.share(reused))
    quoted = cache(lambda: quotations(text) if reused else [])

    def quoted_share() -> float:
        return rounded(share - rounded(query.share([*reused, *quoted()]) - query.share(quoted())))

    return Result.lazily(
        {
            "set_aside": lambda: _in_raw_offsets(text, set_aside),
            "quotations": lambda: [raw_span(text, *span) for span in quoted()],
            "quoted": quoted_share,
            "sections": lambda: _sections(query, reused, quoted()) if reused else [],
            "disguises": lambda: disguises(text),
        },
        document=document,
        reused=share,
        matches=matches,
        unlisted=list(unlisted),
        already_indexed=already_indexed,
        not_searched=not_searched,
        behind=0,
    )


def _in_raw_offsets(text: Text, set_aside: Sequence[SetAside]) -> list[SetAside]:
    listed = [SetAside(*raw_span(text, start, end), reason) for start, end, reason in set_aside]
    for number in range(1, len(listed)):  # two neighbours may both have taken the mark between them
        listed[number] = listed[number]._replace(start=max(listed[number].start, listed[number - 1].end))
    return listed


def _sections(query: Query, reused: Sequence[Span], quoted: Sequence[Span]) -> list[Section]:
    text = query.text
    if not (found := headings(text)):
        return []
    titles = {0: ""} | {heading.start: heading.title for heading in found}
    edges = np.array([*titles, text.weight])

    def weight_outside(spans: Sequence[Span]) -> Places:
        return covered(*query.outside(spans), edges)

    counted = weight_outside(())
    shares = (counted - weight_outside(reused)) / counted.clip(1)
    unquoted = (weight_outside(quoted) - weight_outside([*reused, *quoted])) / counted.clip(1)
    starts = [0, *(raw_span(text, start, text.weight)[0] for start in edges[1:-1].tolist())]
    return list(
        map(
            Section,
            titles.values(),
            starts,
            [*starts[1:], len(text.raw)],
            map(rounded, shares.tolist()),
            map(rounded, unquoted.tolist()),
        )
    )
