"""Two versions of a text, cut into pieces that a template can set side by side."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from esdup.matching.differences import changed_spans
from esdup.results import Span

CONTEXT = 90
"""Characters shown on either side of a passage, and of a gap in one."""

_LONGEST_UNCHANGED = 1200
"""Characters past which a stretch with no change is shown only by its ends."""

_BLANK_LINES = re.compile(r"\n\s*\n")


class Piece(NamedTuple):
    kind: Literal["same", "changed", "context", "gap"]
    text: str = ""


@dataclass(frozen=True, slots=True)
class Comparison:
    copy: list[Piece]
    original: list[Piece]


def comparison_of(copy: str, original: str) -> Comparison:
    """Mark the changed words in two visible texts."""
    copy, original = tidy(copy), tidy(original)
    in_copy, in_original = changed_spans(copy, original)
    return Comparison(list(_pieces(copy, in_copy)), list(_pieces(original, in_original)))


def context(text: str, start: int, end: int) -> tuple[list[Piece], list[Piece]]:
    """What comes just before and just after a span of a visible text."""
    before = [Piece("context", tidy(text[max(start - CONTEXT, 0) : start]).lstrip())]
    after = [Piece("context", tidy(text[end : end + CONTEXT]).rstrip())]
    return [Piece("gap")] * (start > CONTEXT) + before, after + [Piece("gap")] * (end + CONTEXT < len(text))


def tidy(text: str) -> str:
    """Reduce the runs of blank lines that removed markup leaves behind to one."""
    return _BLANK_LINES.sub("\n\n", text)


def _pieces(text: str, changes: list[Span]) -> Iterator[Piece]:
    position = 0
    for start, end in [*changes, (len(text), len(text))]:
        if start - position > _LONGEST_UNCHANGED:
            yield Piece("same", text[position : position + CONTEXT])
            yield Piece("gap")
            position = start - CONTEXT
        if position < start:
            yield Piece("same", text[position:start])
        if start < end:
            yield Piece("changed", text[start:end])
        position = end
