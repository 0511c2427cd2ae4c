"""Decide how a query stands to a source. Every command judges through `judge` or `judge_duplicate`.

`judge` tries the relations in the order of the table in docs/matching.md.
"""

from collections.abc import Sequence
from dataclasses import replace

from esdup.differences.comparison import Comparison, SpanPair
from esdup.differences.difference import Kind
from esdup.differences.identity import identity
from esdup.differences.prefilter import may_be_duplicates
from esdup.fingerprints.grams import SHORT
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.query import Query
from esdup.matching.reuse import find_reuse
from esdup.matching.variants import as_variant, whole_text_verdict
from esdup.results import Relation, Span
from esdup.text.normalise import Text

_NEARLY_ALL = 0.95
"""Below this LCS ratio, a long duplicate has frames or additions that its passages should leave out."""


def judge(
    query: Query, source: Text, *, in_library: bool = False, source_ignored: Sequence[Span] = ()
) -> Verdict:
    """Any relation but `topic`. A source that was picked out of a library needs a stronger passage."""
    if not (query.text.weight and source.weight):
        return UNRELATED
    comparison = Comparison(
        query.text, source, common=(query.masked, ()), ignored=(query.ignored, source_ignored)
    )
    if duplicate := _as_exact_or_near(comparison):
        return _with_shared_passages(duplicate, query, source)
    reuse = find_reuse(query, source, in_library=in_library)
    if variant := as_variant(query, comparison, reuse, in_library=in_library):
        return variant
    # `excerpt`, `includes`, `overlap` or `none`, by how much of each text the passages cover.
    return reuse


def judge_duplicate(ours: Query, theirs: Query, ignored: SpanPair = ((), ())) -> Verdict | None:
    """`exact`, `near`, or None for texts that are no duplicates. This is much quicker than `judge`.

    Each query's `masked` is all that is set aside in it, and `ignored` is the part that the user named.
    """
    if not (ours.text.weight and theirs.text.weight):
        return None
    return _as_exact_or_near(
        Comparison(ours.text, theirs.text, common=(ours.masked, theirs.masked), ignored=ignored)
    )


def _as_exact_or_near(comparison: Comparison) -> Verdict | None:
    text, source = comparison.texts
    if _are_identical(text, source):
        return whole_text_verdict(comparison, Relation.EXACT)
    if not (may_be_duplicates(comparison) and comparison.is_duplicate):
        return None
    if not comparison.differences:
        return whole_text_verdict(comparison, Relation.EXACT)
    near = whole_text_verdict(comparison, Relation.NEAR, comparison.differences)
    return replace(near, score=min(BEST_INEXACT, _lcs_ratio_without_frames(comparison)))


def _are_identical(text: Text, source: Text) -> bool:
    return text.weight == source.weight and (text.raw == source.raw or identity(text) == identity(source))


def _lcs_ratio_without_frames(comparison: Comparison) -> float:
    frames = "".join(side for each in comparison.differences if each.kind is Kind.FRAME for side in each)
    letters = sum(len(text.letters) for text in comparison.texts) - sum(map(str.isalnum, frames))
    return 2 * comparison.lcs_length / max(1, letters)


def _with_shared_passages(duplicate: Verdict, query: Query, source: Text) -> Verdict:
    """The passages and coverage of a long duplicate leave out its frames and additions."""
    is_all_shared = duplicate.relation is Relation.EXACT or (duplicate.lcs or 0) >= _NEARLY_ALL
    if is_all_shared or query.text.weight <= SHORT or (reuse := find_reuse(query, source)) is UNRELATED:
        return duplicate
    return replace(
        duplicate,
        query_coverage=reuse.query_coverage,
        source_coverage=reuse.source_coverage,
        passages=reuse.passages,
    )
