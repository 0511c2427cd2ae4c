"""Decide how a query stands to a source. Every command judges through `judge` or `judge_duplicate`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from esdup.differences.comparison import Comparison, SpanPair
from esdup.differences.difference import Difference, Kind, ListedWhenRead
from esdup.differences.identity import identity
from esdup.differences.screening import is_much_edited, plainly_differ
from esdup.differences.spelling import has_notation
from esdup.fingerprints.grams import SHORT
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.query import Query
from esdup.matching.reuse import WHOLE, find_reuse
from esdup.results import Passage, Relation, Span
from esdup.text.distances import lcs_length, lcs_ratio
from esdup.text.normalise import Text, normalise

_ALIKE, _ALIKE_BY_REPLACEMENTS = 0.7, 0.55
"""From the first LCS ratio two texts are one text, edited. From the second, short ones that differ by one or
two replacements are too."""

_TITLE, _LABEL = 150, 36
"""The weight of a long title, and of what one may have more than another whatever their length."""

_IN_COMMON, _FRAMED = 0.5, 4
"""Duplicates have this share of the shorter one's letters in common, and a frame may make a text this many
times as long. Both only spare the work of listing differences."""

_ALL, _WITH_ADDITION = 0.95, 0.85
"""Where passages cover the first share of one text and less than the second of the other, that includes it."""

_FEW_DIFFERENCES = 4


def judge(
    query: Query, source: Text, *, in_library: bool = False, source_ignored: Sequence[Span] = ()
) -> Verdict:
    """Any relation but `topic`. A source that was picked out of a library needs a stronger passage."""
    text = query.text
    if not (text.weight and source.weight):
        return UNRELATED
    if _are_identical(text, source):
        return _as_wholes(text, source, Relation.EXACT, [])
    is_alike = may_be_duplicates(text, source)
    comparison = cache(
        lambda: Comparison(
            text, source, common=(query.masked, ()), ignored=(getattr(query, "ignored", ()), source_ignored)
        )
    )
    if is_alike and comparison().is_duplicate:
        return _duplicates(text, source, comparison())

    reuse = find_reuse(query, source, in_library=in_library)
    has_evidence = not in_library or reuse is not UNRELATED
    if is_alike and _are_short_variants(query, source, comparison(), has_evidence=has_evidence):
        return _as_wholes(text, source, Relation.VARIANT, comparison().differences)
    less, more = sorted((reuse.query_coverage, reuse.source_coverage))
    if less >= WHOLE and not (more >= _ALL and less < _WITH_ADDITION):
        listed = (
            ListedWhenRead(lambda: comparison().quick_differences())
            if in_library
            else comparison().differences
        )
        return replace(reuse, relation=Relation.VARIANT, differences=listed)
    return _with_variant_inside(text, source, reuse)


def judge_duplicate(ours: Query, theirs: Query, ignored: SpanPair = ((), ())) -> Verdict | None:
    """`exact`, `near`, or None for texts that are no duplicates.

    Each query's `masked` is all that is set aside in it, and `ignored` is the part that the user named.
    """
    text, source = ours.text, theirs.text
    if not (text.weight and source.weight):
        return None
    if _are_identical(text, source):
        return _as_wholes(text, source, Relation.EXACT, [])
    is_plain = not (ours.masked or theirs.masked)
    if (is_plain and plainly_differ(text, source)) or not (any(ignored) or may_be_duplicates(text, source)):
        return None
    comparison = Comparison(text, source, common=(ours.masked, theirs.masked), ignored=ignored)
    return _duplicates(text, source, comparison) if comparison.is_duplicate else None


def may_be_related(one: Text, other: Text) -> bool:
    """A quick test for texts that share no passage key: they are alike as wholes, or one has the other."""
    return (
        lcs_ratio(one.letters, other.letters) >= 0.5
        or one.stream in other.stream
        or other.stream in one.stream
    )


def may_be_duplicates(one: Text, other: Text) -> bool:
    """A quick test that duplicates pass."""
    shorter, longer = sorted((one.weight, other.weight))
    if longer > _FRAMED * shorter + 2 * _LABEL:
        return False
    least = _IN_COMMON * min(len(one.letters), len(other.letters))
    if lcs_length(one.letters, other.letters) < least:
        return longer <= _LABEL and has_notation(one.raw + other.raw)
    return not is_much_edited(one, other)


def _are_identical(text: Text, source: Text) -> bool:
    return text.weight == source.weight and (text.raw == source.raw or identity(text) == identity(source))


def _as_wholes(text: Text, source: Text, relation: Relation, differences: list[Difference]) -> Verdict:
    lcs = 1.0 if text.letters == source.letters else lcs_ratio(text.letters, source.letters)
    score = 1.0 if relation is Relation.EXACT else min(lcs, BEST_INEXACT)
    return Verdict(relation, score, 1.0, 1.0, [Passage(0, text.weight, 0, source.weight)], differences, lcs)


def _duplicates(text: Text, source: Text, comparison: Comparison) -> Verdict:
    """Their score is the LCS ratio of what lies inside their frames."""
    if not (differences := comparison.differences):
        return _as_wholes(text, source, Relation.EXACT, [])
    verdict = _as_wholes(text, source, Relation.NEAR, differences)
    framing = sum(
        map(str.isalnum, "".join(side for each in differences if each.kind is Kind.FRAME for side in each))
    )
    letters = len(text.letters) + len(source.letters)
    return replace(verdict, score=min(BEST_INEXACT, verdict.score * letters / max(1, letters - framing)))


def _are_short_variants(query: Query, source: Text, comparison: Comparison, *, has_evidence: bool) -> bool:
    """Short texts have too few passages to go by, so their LCS says whether they are one text, edited."""
    shorter, longer = sorted((query.text.weight, source.weight))
    if shorter > (_TITLE if query.masked else SHORT) or longer - shorter > max(_LABEL, (1 - WHOLE) * longer):
        return False
    if (lcs := lcs_ratio(query.text.letters, source.letters)) < _ALIKE_BY_REPLACEMENTS:
        return False
    telling = [each for each in comparison.differences if not each.kind.is_harmless]
    if lcs < _ALIKE and not (len(telling) <= 2 and all(map(all, telling))):
        return False
    is_table = sum(any(map(str.isdigit, "".join(each))) for each in telling) > 2
    # A library holds many sentences of any one pattern, so a longer or less alike one needs a shared passage.
    return has_evidence or (shorter <= _TITLE and len(telling) <= _FEW_DIFFERENCES and not is_table)


def _with_variant_inside(text: Text, source: Text, reuse: Verdict) -> Verdict:
    """A short query may be a variant of the stretch where it lies, as a question in a paper may be."""
    if reuse.relation is not Relation.EXCERPT or text.weight > SHORT or len(reuse.passages) > 1:
        return reuse
    if text.stream in source.stream:
        return reuse
    start, end, source_start, source_end = reuse.passages[0][:4]
    first, last = source.folded_span(
        max(0, source_start - start), min(source.weight, source_end + text.weight - end)
    )
    if first >= last:
        return reuse
    offset, limit = source.offsets.raw_span(first, last)
    facts = [
        Difference(
            *each, each.kind, each.query_span, (each.source_span[0] + offset, each.source_span[1] + offset)
        )
        for each in Comparison(text, normalise([source.raw[offset:limit]])[0]).differences
        if not each.kind.is_harmless and all(each)
    ]
    has_figures = any(any(map(str.isdigit, ours + theirs)) for ours, theirs in facts)
    return replace(reuse, relation=Relation.VARIANT, differences=facts) if has_figures else reuse
