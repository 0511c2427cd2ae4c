"""Turn a verdict into the Match that users see: offsets into their own strings, and the measures."""

import re
from collections.abc import Mapping, Sequence

from esdup.documents import Document
from esdup.fingerprints.simhash import simhashes
from esdup.lazy import lazy
from esdup.matching.findings import Verdict
from esdup.results import Match, Passage, Relation, Span
from esdup.text.distances import lcs_ratio
from esdup.text.normalise import Text
from esdup.text.words import Bag, Vocabulary, Words

_DIGITS = 4
_CLOSING = re.compile(r"[.,!?;:\"')\]」』》】…%]*")
_OPENING = "\"'([「『《【"
_WORD_END = re.compile(r"(?<=[a-z])[a-z]{1,7}(?![a-z])")


class Profiles:
    """The words of several texts, cut in one pass and shared by their Profile objects."""

    def __init__(self, texts: Sequence[Text], vocabulary: Vocabulary) -> None:
        self.texts, self.vocabulary = texts, vocabulary

    @lazy
    def words(self) -> Words:
        return self.vocabulary.words(self.texts)

    @lazy
    def simhashes(self) -> list[int]:
        hashes: list[int] = simhashes(self.words).tolist()
        return hashes


class Profile:
    """A text with its words, which are worked out when first needed."""

    def __init__(self, text: Text, vocabulary: Vocabulary) -> None:
        self.text, self.batch, self.number = text, Profiles([text], vocabulary), 0

    @lazy
    def bag(self) -> Bag:
        return self.batch.words.bag(self.number)

    @lazy
    def simhash(self) -> int:
        """May be set from an index, which has it stored."""
        return self.batch.simhashes[self.number]


def profiles(texts: Sequence[Text], vocabulary: Vocabulary) -> list[Profile]:
    together(made := [Profile(text, vocabulary) for text in texts])
    return made


def together(wanted: Sequence[Profile]) -> None:
    """Have those that are not cut into words yet be cut in one pass."""
    if lacking := [each for each in wanted if "words" not in vars(each.batch)]:
        batch = Profiles([each.text for each in lacking], lacking[0].batch.vocabulary)
        for number, each in enumerate(lacking):
            each.batch, each.number = batch, number


def to_match(
    query: Profile,
    source: Profile,
    document: Document,
    verdict: Verdict,
    terms: Sequence[str] = (),
    measures: Mapping[str, float] | None = None,
) -> Match:
    is_same = verdict.relation is Relation.EXACT
    lcs = lcs_ratio(query.text.letters, source.text.letters) if verdict.lcs is None else verdict.lcs
    return Match(
        source=document,
        relation=verdict.relation,
        score=rounded(verdict.score),
        cosine=1.0 if is_same else rounded(query.bag.cosine(source.bag)),
        lcs=rounded(lcs),
        simhash_distance=0 if is_same else (query.simhash ^ source.simhash).bit_count(),
        query_coverage=rounded(verdict.query_coverage),
        source_coverage=rounded(verdict.source_coverage),
        differences=list(verdict.differences),
        passages=[_in_raw_offsets(query.text, source.text, passage) for passage in verdict.passages],
        terms=list(terms),
        measures={name: rounded(value) for name, value in (measures or {}).items()},
    )


def rounded(value: float) -> float:
    return round(value, _DIGITS)


def raw_spans(text: Text, spans: Sequence[Span]) -> list[Span]:
    """Spans of the stream as spans of the raw text, with their closing punctuation."""
    folded = [text.folded_span(*span) for span in spans]
    return [text.offsets.raw_span(a, b + len(_closing(text, b))) for a, b in folded if a < b]


def _in_raw_offsets(query: Text, source: Text, passage: Passage) -> Passage:
    """Leave out a word that the texts share only a piece of, and take in the punctuation that they share."""
    start, end, source_start, source_end = passage
    if (start, end) == (0, query.weight) and (source_start, source_end) == (0, source.weight):
        return Passage(*_all_of(query), *_all_of(source))
    first, last = query.folded_span(start, end)
    if end - start > 32:
        head = len(piece[0]) if (piece := _WORD_END.match(query.folded, first)) else 0
        tail = len(piece[0]) if (piece := _WORD_END.match(query.folded[last - 9 : last + 1][::-1], 1)) else 0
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
