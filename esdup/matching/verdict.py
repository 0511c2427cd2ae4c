"""Decide how a query stands to a source. Every command judges through `judge` or `judge_duplicate`."""

from collections.abc import Sequence
from dataclasses import replace

from esdup.differences.comparison import Comparison, SpanPair
from esdup.differences.difference import Kind
from esdup.differences.identity import identity
from esdup.differences.screening import may_be_duplicates, plainly_differ
from esdup.fingerprints.grams import SHORT
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.query import Query
from esdup.matching.reuse import find_reuse
from esdup.matching.variants import as_variant, as_wholes
from esdup.results import Relation, Span
from esdup.text.normalise import Text

_NEARLY_ALL = 0.95
"""Below this LCS ratio, a long duplicate has frames or additions that its passages should leave out."""

_ENDING = 36
"""Two texts whose streams end in this much of the same have no footers that differ."""


def judge(
    query: Query, source: Text, *, in_library: bool = False, source_ignored: Sequence[Span] = ()
) -> Verdict:
    """Any relation but `topic`. A source that was picked out of a library needs a stronger passage."""
    text = query.text
    if not (text.weight and source.weight):
        return UNRELATED
    if _are_identical(text, source):
        return as_wholes(text, source, Relation.EXACT)
    ignored = query.ignored, source_ignored
    comparison = Comparison(text, source, common=(query.masked, ()), ignored=ignored)
    if may_be_duplicates(text, source, ignored, has_common=bool(query.masked)) and comparison.is_duplicate:
        return _with_own_passages(_as_duplicates(comparison), query, source)
    reuse = find_reuse(query, source, in_library=in_library)
    return as_variant(query, comparison, reuse, in_library=in_library) or reuse


def judge_duplicate(ours: Query, theirs: Query, ignored: SpanPair = ((), ())) -> Verdict | None:
    """`exact`, `near`, or None for texts that are no duplicates. This is much quicker than `judge`.

    Each query's `masked` is all that is set aside in it, and `ignored` is the part that the user named.
    """
    text, source = ours.text, theirs.text
    if not (text.weight and source.weight):
        return None
    if _are_identical(text, source):
        return as_wholes(text, source, Relation.EXACT)
    has_two_endings = text.stream[-_ENDING:] != source.stream[-_ENDING:]
    has_common = has_two_endings and bool(ours.masked or theirs.masked)
    if not (has_common or any(ignored)) and plainly_differ(text, source):
        return None
    if not may_be_duplicates(text, source, ignored, has_common=has_common):
        return None
    comparison = Comparison(text, source, common=(ours.masked, theirs.masked), ignored=ignored)
    return _as_duplicates(comparison) if comparison.is_duplicate else None


def _are_identical(text: Text, source: Text) -> bool:
    return text.weight == source.weight and (text.raw == source.raw or identity(text) == identity(source))


def _as_duplicates(comparison: Comparison) -> Verdict:
    """The score of `near` is the LCS ratio of what lies inside the frames."""
    text, source = comparison.texts
    if not (differences := comparison.differences):
        return as_wholes(text, source, Relation.EXACT)
    verdict = as_wholes(text, source, Relation.NEAR, differences)
    frames = "".join(side for each in differences if each.kind is Kind.FRAME for side in each)
    letters = len(text.letters) + len(source.letters)
    inside = max(1, letters - sum(map(str.isalnum, frames)))
    return replace(verdict, score=min(BEST_INEXACT, verdict.score * letters / inside))


def _with_own_passages(verdict: Verdict, query: Query, source: Text) -> Verdict:
    """Coverage counts only what is shared."""
    is_whole = verdict.relation is Relation.EXACT or (verdict.lcs or 0) >= _NEARLY_ALL
    if is_whole or query.text.weight <= SHORT or (reuse := find_reuse(query, source)) is UNRELATED:
        return verdict
    return replace(
        reuse,
        relation=verdict.relation,
        score=verdict.score,
        differences=verdict.differences,
        lcs=verdict.lcs,
    )
