"""Turn a verdict into the Match that users see: offsets into their own strings, and the measures."""

import re
from collections.abc import Mapping, Sequence

from esdup.documents import Document
from esdup.matching.findings import Verdict
from esdup.matching.profiles import Profile
from esdup.results import Match, Passage, Relation, Span
from esdup.text.distances import lcs_ratio
from esdup.text.normalise import Text

_DIGITS = 4
_CLOSING = re.compile(r"[.,!?;:\"')\]」』》】…%]*")
_OPENING = "\"'([「『《【"
_LONG_WORD = 15
_WORD_END = re.compile(rf"(?<=[a-z])[a-z]{{1,{_LONG_WORD}}}(?![a-z])")


def to_match(
    query: Profile,
    source: Profile,
    document: Document,
    verdict: Verdict,
    *,
    terms: Sequence[str] = (),
    measures: Mapping[str, float] | None = None,
    origin: Mapping[str, str] | None = None,
) -> Match:
    def lcs() -> float:
        return rounded(
            lcs_ratio(query.text.letters, source.text.letters) if verdict.lcs is None else verdict.lcs
        )

    def passages() -> list[Passage]:
        return [type(each)(*_in_raw_offsets(query.text, source.text, each)) for each in verdict.passages]

    is_exact = verdict.relation is Relation.EXACT
    return Match.lazily(
        {
            "cosine": lambda: 1.0 if is_exact else rounded(query.bag.cosine(source.bag)),
            "simhash_distance": lambda: 0 if is_exact else (query.simhash ^ source.simhash).bit_count(),
            "lcs": lcs,
            "passages": passages,
        },
        source=document,
        relation=verdict.relation,
        score=rounded(verdict.score),
        query_coverage=rounded(verdict.query_coverage),
        source_coverage=rounded(verdict.source_coverage),
        differences=verdict.differences,
        terms=list(terms),
        measures={name: rounded(value) for name, value in (measures or {}).items()},
        index=(origin or {}).get("index"),
        routing=(origin or {}).get("routing"),
    )


def rounded(value: float) -> float:
    return round(value, _DIGITS)


def raw_span(text: Text, start: int, end: int) -> Span:
    """A span of the stream as one of the raw text, with its opening and closing punctuation."""
    first, last = text.folded_span(start, end)
    first -= first > 0 and text.folded[first - 1] in _OPENING
    return text.offsets.raw_span(first, last + len(_closing(text, last)))


def on_word_edges(text: Text, start: int, end: int) -> Span:
    """A span of the stream, less any part of a word or of a character at its ends."""
    first, last = text.folded_span(start, end)
    head, tail = _cut_letters(text, first, last)
    return int(text.weights[min(first + head, len(text.folded))]), int(text.weights[max(last - tail, 0)])


def _cut_letters(text: Text, first: int, last: int) -> tuple[int, int]:
    """How many letters at each end of a span of the folded text belong to a word that goes on outside it."""
    head = _WORD_END.match(text.folded, first)
    tail = _WORD_END.match(text.folded[max(0, last - _LONG_WORD - 1) : last + 1][::-1], 1)
    return len(head[0]) if head else 0, len(tail[0]) if tail and last < len(text.folded) else 0


def _in_raw_offsets(query: Text, source: Text, passage: Passage) -> Passage:
    """Leave out a word that the texts share only a part of, and take in the punctuation that they share."""
    start, end, source_start, source_end = passage
    if (start, end) == (0, query.weight) and (source_start, source_end) == (0, source.weight):
        return Passage(*_all_of(query), *_all_of(source))
    first, last = query.folded_span(start, end)
    if end - start > 32:
        head, tail = _cut_letters(query, first, last)
        if head or tail:
            first, last = query.folded_span(start + head, end - tail)
            source_start, source_end = source_start + head, source_end - tail
    source_first, source_last = source.folded_span(source_start, source_end)
    opening = query.folded[first - 1 : first] if first else ""
    if opening and opening in _OPENING and source.folded.endswith(opening, 0, source_first):
        first, source_first = first - 1, source_first - 1
    for ours, theirs in zip(_closing(query, last), _closing(source, source_last), strict=False):
        if ours != theirs:
            break
        last, source_last = last + 1, source_last + 1
    return Passage(*query.offsets.raw_span(first, last), *source.offsets.raw_span(source_first, source_last))


def _closing(text: Text, position: int) -> str:
    found = _CLOSING.match(text.folded, position)
    return found[0] if found else ""


def _all_of(text: Text) -> Span:
    return text.offsets.raw_span(len(text.folded) - len(text.folded.lstrip()), len(text.folded.rstrip()))
