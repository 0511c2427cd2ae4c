"""Two compared texts as rows, each with a part of the draft beside the part of the source that it reuses."""

import re
from collections.abc import Iterator
from typing import Any

from esdup.matching.query import union
from esdup.output.marking import mark_changes, parts, tidy
from esdup.results import Match, Passage, Relation
from esdup.text.markup import Offsets, visible

Row = dict[str, Any]

_WHOLE = (Relation.EXACT, Relation.NEAR, Relation.VARIANT)


def side_by_side(draft: str, match: Match) -> Iterator[Row]:
    """The rows as JSON, in the draft's order.

    Text that only the source has is placed just before the passage that follows it in the source.
    """
    ours, theirs = visible(draft), visible(match.source.text)
    in_ours, in_theirs = Offsets(draft).visible_position, Offsets(match.source.text).visible_position
    passages = sorted(Passage(*map(in_ours, p[:2]), *map(in_theirs, p[2:])) for p in match.passages)
    if match.relation in _WHOLE and len(passages) < 2:
        passages = [Passage(0, len(ours), 0, len(theirs))]
    only_theirs, source_position = {}, 0
    for start, end in union([passage[2:] for passage in passages]):
        only_theirs[start], source_position = theirs[source_position:start], end
    position = 0
    for passage in passages:
        yield from _unshared(ours[position : passage.query_start], only_theirs.pop(passage.source_start, ""))
        for start, end, source_start, source_end in parts(passage, ours, theirs):
            yield from _shared(ours[start:end], theirs[source_start:source_end])
        position = max(position, passage.query_end)
    yield from _unshared(ours[position:], theirs[source_position:])


def _shared(ours: str, theirs: str) -> Iterator[Row]:
    """Paragraph by paragraph where both have as many, so that the two sides stay level."""
    left, right = (re.split(r"\s*\n\s*", text.strip()) for text in (ours, theirs))
    pairs = zip(left, right, strict=True) if len(left) == len(right) else [(ours.strip(), theirs.strip())]
    for a, b in pairs:
        marked = mark_changes(a, b, longest_unchanged=len(a) + len(b))
        yield {"shared": True, "a": list(map(list, marked.copy)), "b": list(map(list, marked.original))}


def _unshared(ours: str, theirs: str) -> Iterator[Row]:
    """The punctuation that is left between two passages needs no row."""
    a, b = ([["same", tidy(text).strip()]] if re.search(r"\w", text) else [] for text in (ours, theirs))
    if a or b:
        yield {"shared": False, "a": a, "b": b}
