"""What a writer marks in a text: headings and quotations. Spans here are of the stream."""

import re
from typing import NamedTuple

from esdup.matching.query import union
from esdup.results import Span
from esdup.text.normalise import Text
from esdup.text.wordlists import wordlists

_LONGEST_HEADING, _LONGEST_BARE_HEADING = 100, 45
"""Weights. A line with no number or mark must be shorter, or the first line of a wrapped paragraph would
pass."""

_SHORTEST_BODY = 60
"""A short line with less than this under it is an item of a list, or a heading above another."""

_LINE = re.compile(r"\S[^\n]*")
_CLOSINGS = tuple(".!?;,:\"')」』…")
_OPTION = re.compile(r"\(?[a-h][.)]|[-*•>|]")

_SHORTEST_QUOTATION = 16
"""Less between quotation marks is a name or a term."""

_INSIDE = r"(?:[^{}\n]|\n(?![ \t\r]*\n)){{1,3000}}+"
"""A quotation stays within a paragraph, so that a mark which is never closed quotes nothing."""

_QUOTATION = re.compile(
    "|".join(
        [
            *(marks[0] + _INSIDE.format(marks) + marks[1] for marks in ("“”", "„“", "«»", "「」", "『』")),
            r'"(?<![A-Za-z\d]")(?!\s)' + _INSIDE.format('"') + r'(?<!\s)"',
            r"‘(?<!\w‘)(?:[^‘’\n]|’(?=[a-z])){1,3000}+’",
            r">(?<![^\n]>) [^\n]+",
        ]
    )
)
_BLOCKQUOTE = re.compile(r"<blockquote\b(?:[^<]++|<(?!/?blockquote))*+</blockquote>", re.I)


class Heading(NamedTuple):
    title: str
    start: int


def headings(text: Text) -> list[Heading]:
    """Short lines that end in no punctuation and have text under them. One alone is only a title."""
    lines, weights = list(_LINE.finditer(text.lined)), text.weights.data
    found: list[Heading] = []
    body_start, may_follow = 0, True
    for line in lines:
        words, start, end = line[0].rstrip(), weights[line.start()], weights[line.end()]
        title = text.shown[line.start() : line.end()].strip("#* \t\r")
        is_heading = (
            may_follow
            and 1 < end - start <= _LONGEST_HEADING
            and not (words.endswith(_CLOSINGS) or title[0].islower() or _OPTION.match(words.lstrip("*")))
            and (end - start <= _LONGEST_BARE_HEADING or wordlists.pattern("headings").match(words))
        )
        if is_heading:
            if found and start - body_start < _SHORTEST_BODY:
                start = found.pop().start
            found.append(Heading(title, start))
            body_start = end
        is_before_blank = text.lined[line.end() + 1 : line.end() + 3].lstrip(" ").startswith("\n")
        may_follow = bool(is_heading) or is_before_blank or words.endswith(_CLOSINGS)
    if found and text.weight - body_start < _SHORTEST_BODY:
        found.pop()
    return found if len(found) > 1 else []


def quotations(text: Text) -> list[Span]:
    """What stands between quotation marks, after Markdown's `>`, or in HTML's `blockquote`."""
    spans = [found.span() for found in _QUOTATION.finditer(text.shown)]
    if text.shown is not text.raw:
        position = text.offsets.visible_position
        spans += [
            (position(found.start()), position(found.end())) for found in _BLOCKQUOTE.finditer(text.raw)
        ]
    weighed = [(int(text.weights[start]), int(text.weights[end])) for start, end in spans]
    return union([(start, end) for start, end in weighed if end - start >= _SHORTEST_QUOTATION])
